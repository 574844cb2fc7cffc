//! `plumbline admin`

use std::path::PathBuf;
use std::process::ExitCode;

use domain::Clock;
use secrecy::ExposeSecret;
use store::secrets::{self, Keyring, WebhookSecret};

use super::up;
use crate::database::Database;
use crate::{Clients, Config, Patience, Workspace, master_key, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    /// The work folder that `up` was given
    #[arg(long, value_name = "DIR", global = true)]
    work_dir: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a one-time link that creates an operator's account
    OperatorLink,
    /// Print a new master key
    NewKey,
    /// Print the key for ingest, which opens the webhook secret and nothing else
    WebhookKey,
    /// Move every secret to the first master key, and count the secrets under each
    Rewrap,
}

pub async fn run(mut config: Config, arguments: Arguments) -> anyhow::Result<ExitCode> {
    config.server.work_dir = arguments.work_dir.or(config.server.work_dir.take());
    config.server.public_url =
        config.server.public_url.take().or_else(|| up::last_address(&config));
    // None of these calls Stripe, so its key need not be at hand.
    config.billing = None;
    let said = match arguments.command {
        Command::OperatorLink => operator_link(&config).await?,
        Command::NewKey => Keyring::generate().expose_secret().to_owned(),
        Command::WebhookKey => {
            master_key::read(&config)?.opener::<WebhookSecret>().export().expose_secret().to_owned()
        }
        Command::Rewrap => rewrap(&config).await?,
    };
    terminal::print(&said)?;
    Ok(ExitCode::SUCCESS)
}

async fn operator_link(config: &Config) -> anyhow::Result<String> {
    let database = Database::visit(config).await?;
    let (keyring, clients) =
        (master_key::read(config)?, Clients::new(config, Patience::default())?);
    let console = Workspace::console(config, &database.db, &keyring, &clients, Clock::default())?;
    let link = console.accounts.operator_link().await?;
    database.close().await?;
    Ok(link.into())
}

async fn rewrap(config: &Config) -> anyhow::Result<String> {
    let database = Database::visit(config).await?;
    let keyring = master_key::open(config, &database.db).await?;
    let mut lines = vec![format!(
        "Moved {} to key {}.",
        secrets::rewrap(&database.db, &keyring).await?,
        keyring.current_id()
    )];
    let counts = secrets::count_by_key(&database.db).await?;
    lines.extend(counts.iter().map(|(id, count)| format!("Key {id} holds {count}.")));
    database.close().await?;
    Ok(lines.join("\n"))
}
