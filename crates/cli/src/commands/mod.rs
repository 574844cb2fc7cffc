//! The command line. Each command has a file of its own.

mod audit;
mod check_config;
mod model_choice;
mod review;
mod review_once;
mod serve;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::{Parser, Subcommand};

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
    /// Review the local change, from the merge base to the work tree
    Review(review::Arguments),
    /// Run the self-hosted daemon
    Serve,
    /// Review one pull request and publish the result, with no database
    ReviewOnce(review_once::Arguments),
    /// Check the config file
    CheckConfig(check_config::Arguments),
    /// List each attempt to review a pull request, and how it ended
    Audit(audit::Arguments),
}

impl Arguments {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let path = self.config.as_deref();
        let config = || Config::load(path.context("this command needs `--config FILE`")?);
        logs::start(if matches!(self.command, Command::Serve) { "info" } else { "error" });
        match self.command {
            Command::Review(arguments) => {
                review::run(&Config::named_or_own(path)?, arguments).await
            }
            Command::Serve => serve::run(&config()?).await,
            Command::ReviewOnce(arguments) => review_once::run(&config()?, arguments).await,
            Command::CheckConfig(arguments) => check_config::run(&config()?, arguments).await,
            Command::Audit(arguments) => audit::run(&config()?, arguments).await,
        }
    }
}
