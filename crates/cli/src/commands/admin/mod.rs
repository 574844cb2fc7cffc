//! `plumbline admin`. Each subject has a file, whose commands return what is to be printed.

mod accounts;
mod keys;

use std::path::PathBuf;
use std::process::ExitCode;

use super::up;
use crate::{Config, terminal};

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
        Command::OperatorLink => accounts::operator_link(&config).await?,
        Command::NewKey => keys::new_key(),
        Command::WebhookKey => keys::webhook_key(&config)?,
        Command::Rewrap => keys::rewrap(&config).await?,
    };
    terminal::print(&said)?;
    Ok(ExitCode::SUCCESS)
}
