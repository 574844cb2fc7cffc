//! The hosted workspace: its three roles, each alone or all in one process.
//!
//! Invariant: ingest is made from the webhook secret's opener, and is never handed the keyring.

use std::sync::Arc;

use accounts::mail::{Mailer, Outbox};
use axum::Router;
use domain::Clock;
use ingest::{CentralSecret, Senders};
use integrations::{CentralApp, Setups};
use prometheus::Registry;
use store::Db;
use store::secrets::{Keyring, Opener, WebhookSecret};
use tokio_util::sync::CancellationToken;
use web::Console;
use worker::{Hosted, Metrics, Tenants, Worker};

use crate::{Clients, Config, server};

pub struct Workspace {
    /// The console, the webhooks and the probes.
    pub router: Router,
    pub console: Console,
    pub worker: Arc<Worker>,
}

impl Workspace {
    pub async fn new(
        config: &Config,
        db: &Db,
        keyring: &Keyring,
        clients: Clients,
        clock: Clock,
    ) -> anyhow::Result<Self> {
        let registry = Registry::new();
        let console = Self::console(config, db, keyring, &clients, clock.clone());
        let worker = Self::worker(config, db, keyring, clients, &registry).await?;
        let router = web::router(console.clone())
            .merge(Self::ingest(db, keyring.opener(), clock))
            .merge(server::probes(db, &registry)?);
        Ok(Self { router, console, worker })
    }

    pub fn console(
        config: &Config,
        db: &Db,
        keyring: &Keyring,
        clients: &Clients,
        clock: Clock,
    ) -> Console {
        Console::new(config.console(), db.clone(), keyring, clients.github.clone(), clock)
    }

    pub fn ingest(db: &Db, opener: Opener<WebhookSecret>, clock: Clock) -> Router {
        ingest::router(db.clone(), Senders::Hosted(CentralSecret::new(opener, clock)))
    }

    pub async fn worker(
        config: &Config,
        db: &Db,
        keyring: &Keyring,
        clients: Clients,
        registry: &Registry,
    ) -> anyhow::Result<Arc<Worker>> {
        let hosted = Hosted {
            app: CentralApp::new(clients.github, keyring.opener()),
            setups: Setups::new(config.terms(), keyring),
            outbox: Outbox::new(keyring),
            public_url: config.public_url(),
        };
        let worker = Worker::start(worker::Config {
            db: db.clone(),
            tenants: Tenants::Hosted(Box::new(hosted)),
            // A CLI would spend the operator's own subscription.
            models: clients.models.without_clis(),
            mirrors: clients.mirrors,
            metrics: Metrics::register(registry)?,
            concurrency: config.worker.concurrency.get(),
            reconcile_every: config.reconcile_every(),
        });
        Ok(worker.await?)
    }

    pub fn mailer(config: &Config, db: &Db, keyring: &Keyring) -> anyhow::Result<Mailer> {
        Mailer::new(config.mailer()?, db.clone(), keyring)
    }

    /// All that the worker role does, until `shutdown`.
    pub async fn work(
        worker: Arc<Worker>,
        db: &Db,
        mailer: Mailer,
        shutdown: CancellationToken,
    ) -> anyhow::Result<()> {
        tokio::try_join!(worker.run(shutdown.clone()), worker::keep_house(db, mailer, shutdown))?;
        Ok(())
    }
}
