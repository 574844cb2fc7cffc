//! `plumbline review`

use std::process::ExitCode;
use std::sync::Arc;

use domain::{Intent, Ledger, Usd};
use llm::{MemoryJournal, Meter};
use repo::Local;

use super::model_choice::ModelChoice;
use crate::{Config, TROUBLE, server, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    /// The branch or commit that the change goes onto [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Review up to the index, leaving out what is not staged
    #[arg(long)]
    staged: bool,
    /// Plan and price the review, and call no model
    #[arg(long)]
    dry_run: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelChoice,
}

pub async fn run(config: &Config, arguments: Arguments) -> anyhow::Result<ExitCode> {
    // Dropping the review cancels its calls, and ends a CLI, which Ctrl-C itself does not reach.
    let ended = server::shutdown_signal()?.run_until_cancelled(review(config, arguments)).await;
    ended.unwrap_or(Ok(TROUBLE.into()))
}

async fn review(config: &Config, arguments: Arguments) -> anyhow::Result<ExitCode> {
    let local = Local::discover(std::env::current_dir()?).await?;
    let change = local.change(arguments.base.as_deref(), arguments.staged).await?;
    let (mut settings, providers) = arguments.model.settle(config, &change.base)?;
    settings.dry_run |= arguments.dry_run;

    let journal = Arc::new(MemoryJournal::default());
    let models = llm::Client::new().with_clis(llm::Clis::from_env());
    let meter = Meter::new(&models, &settings, &providers, journal, Usd::ZERO)?;
    let request = engine::Request {
        change,
        head: local.head(),
        settings: &settings,
        ledger: Ledger::default(),
        intent: Intent::default(),
        // Running the command is asking, and the cost ceiling still holds.
        lift_size_cap: true,
        rejudge: false,
        meter: &meter,
        on_progress: &|_| {},
    };
    let result = engine::review(request).await.result;
    terminal::conclude(&result, (&settings).into(), arguments.json, settings.show_cost)
}
