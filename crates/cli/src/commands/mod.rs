//! The command line. Each command has a file of its own.

mod action;
mod admin;
mod audit;
mod check_config;
mod model_choice;
mod provision;
mod review;
mod review_once;
mod roles;
mod serve;
mod up;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::{Parser, Subcommand};

use self::roles::{Place, Role};
use crate::otlp::Traces;
use crate::{Config, logs};

/// Reviews pull requests with your own model key.
#[derive(Parser)]
#[command(name = "plumbline", version)]
pub struct Arguments {
    /// The config file
    #[arg(long, global = true, value_name = "FILE", env = "PLUMBLINE_CONFIG")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the whole hosted workspace in one process, with no configuration needed
    Up(Place),
    /// Review the local change, from the merge base to the work tree
    Review(review::Arguments),
    /// Run the self-hosted daemon
    Serve,
    /// Review one pull request and publish the result, with no database
    ReviewOnce(review_once::Arguments),
    /// Act on the event that started this GitHub Actions job
    Action,
    /// Check the config file
    CheckConfig(check_config::Arguments),
    /// List each attempt to review a pull request, and how it ended
    Audit(audit::Arguments),
    /// Run the workspace's console alone
    Web(Place),
    /// Run the workspace's webhook receiver alone
    Ingest(Place),
    /// Run one of the workspace's workers
    Worker(Place),
    /// Bring the database's schema up to date
    Migrate {
        /// Also give each role its login, from the `owner` folder that `provision` made
        #[arg(long, value_name = "DIR")]
        logins: Option<PathBuf>,
    },
    /// Make the master key and each role's secrets, keeping those that exist
    Provision {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Operate the workspace
    Admin(admin::Arguments),
}

impl Command {
    /// What a command that keeps running is called in traces.
    fn server(&self) -> Option<&'static str> {
        match self {
            Self::Up(_) => Some("workspace"),
            Self::Serve => Some("daemon"),
            Self::Web(_) => Some("web"),
            Self::Ingest(_) => Some("ingest"),
            Self::Worker(_) => Some("worker"),
            _ => None,
        }
    }
}

impl Arguments {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let path = self.config.as_deref();
        let config = || Config::load(path.context("this command needs `--config FILE`")?);
        // A server never picks up a file that nobody named.
        let config_or_defaults = || path.map_or_else(Config::defaults, Config::load);
        let server = self.command.server();
        let traces = server.map(Traces::start).transpose()?.flatten();
        let level = match self.command {
            // A log line may quote code, and the runner would obey a command in it.
            Command::Action => "off",
            _ if server.is_some() => "info",
            _ => "error",
        };
        logs::start(level, traces.as_ref());
        match self.command {
            Command::Up(place) => up::run(config_or_defaults()?, place).await,
            Command::Web(place) => roles::run(Role::Web, config_or_defaults()?, place).await,
            Command::Ingest(place) => roles::run(Role::Ingest, config_or_defaults()?, place).await,
            Command::Worker(place) => roles::run(Role::Worker, config_or_defaults()?, place).await,
            Command::Migrate { logins } => roles::migrate(&config_or_defaults()?, logins).await,
            Command::Provision { folder } => provision::run(&config_or_defaults()?, &folder),
            Command::Admin(arguments) => admin::run(config_or_defaults()?, arguments).await,
            Command::Review(arguments) => {
                review::run(&Config::named_or_own(path)?, arguments).await
            }
            Command::Serve => serve::run(&config()?).await,
            Command::ReviewOnce(arguments) => review_once::run(&config()?, arguments).await,
            Command::Action => Ok(action::run().await),
            Command::CheckConfig(arguments) => check_config::run(&config()?, arguments).await,
            Command::Audit(arguments) => audit::run(&config()?, arguments).await,
        }
    }
}
