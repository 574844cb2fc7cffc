//! `plumbline review`

use std::process::ExitCode;

use repo::Local;

use crate::Config;
use crate::local::{self, ModelChoice, Scope};
use crate::terminal::{self, Format, Live};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    format: Format,
    /// Write the checked suggestions into the work tree
    #[arg(long, conflicts_with = "dry_run")]
    apply: bool,
    #[command(flatten)]
    model: ModelChoice,
}

pub async fn run(config: &Config, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { scope, format, apply, model } = arguments;
    let local = Local::discover(std::env::current_dir()?).await?;
    let live = Live::new();
    let mut reviewed = local::review(&local, &scope, (config, &model), &|it| live.show(it)).await?;
    drop(live);
    if apply {
        reviewed.apply(local.root());
    }
    let local::Reviewed { result, settings, .. } = &reviewed;
    terminal::conclude(result, settings.into(), format, settings.show_cost)
}
