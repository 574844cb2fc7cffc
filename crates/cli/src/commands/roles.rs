//! `plumbline migrate`, `web`, `ingest` and `worker`: the hosted workspace, one role a process.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use axum::Router;
use domain::Clock;
use prometheus::Registry;
use store::DbRole;
use tokio::net::TcpListener;

use crate::database::{self, Database};
use crate::{Clients, Config, Patience, Workspace, master_key, server, terminal};

#[derive(Clone, Copy)]
pub enum Role {
    Web,
    Ingest,
    Worker,
}

impl Role {
    fn in_database(self) -> DbRole {
        match self {
            Self::Web => DbRole::Web,
            Self::Ingest => DbRole::Ingest,
            Self::Worker => DbRole::Worker,
        }
    }
}

#[derive(clap::Args)]
pub struct Place {
    /// The address to listen on [default: 127.0.0.1:8080]
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,
    /// Where mirrors and, unless configured, the database and master key are kept
    #[arg(long, value_name = "DIR")]
    work_dir: Option<PathBuf>,
}

impl Place {
    /// Overrides the config file, and leaves in it the address that was really bound.
    pub async fn listen(self, config: &mut Config) -> anyhow::Result<TcpListener> {
        config.server.work_dir = self.work_dir.or(config.server.work_dir.take());
        let listener = server::listen(self.listen.unwrap_or(config.server.listen)).await?;
        config.server.listen = listener.local_addr()?;
        config.make_work_dir()?;
        Ok(listener)
    }
}

pub async fn run(role: Role, mut config: Config, place: Place) -> anyhow::Result<ExitCode> {
    let shutdown = server::shutdown_signal()?;
    let db = database::shared(&config, role.in_database()).await?;
    // A role's own port says nothing of where people reach the workspace.
    anyhow::ensure!(
        config.server.public_url.is_some() || matches!(role, Role::Ingest),
        "a separate role needs `public_url` under [server]"
    );
    let listener = place.listen(&mut config).await?;
    let (registry, clock) = (Registry::new(), Clock::default());
    let probes = server::probes(&db, &registry)?;
    let serve = |routes: Router| server::serve(listener, routes.merge(probes), shutdown.clone());
    match role {
        Role::Ingest => {
            serve(Workspace::ingest(&config, &db, master_key::for_webhooks(&config)?, clock)?)
                .await?
        }
        Role::Web => {
            let keyring = master_key::open(&config, &db).await?;
            let clients = Clients::new(&config, Patience::default())?;
            serve(web::router(Workspace::console(&config, &db, &keyring, &clients, clock)?))
                .await?;
        }
        Role::Worker => {
            let keyring = master_key::open(&config, &db).await?;
            let clients = Clients::new(&config, Patience::default())?;
            let mailer = Workspace::mailer(&config, &db, &keyring)?;
            let worker =
                Workspace::worker(&config, &db, &keyring, clients, &registry, clock).await?;
            tokio::try_join!(
                serve(Router::new()),
                Workspace::work(worker, &db, mailer, shutdown.clone())
            )?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn migrate(config: &Config) -> anyhow::Result<ExitCode> {
    Database::open(config).await?.close().await?;
    terminal::print("The database is up to date.")?;
    Ok(ExitCode::SUCCESS)
}
