//! The logged-in `claude` and `codex` programs, in place of a provider's API.
//!
//! Both are agents that obey whatever their working directory holds: hooks, tool servers, skills.
//! So each run starts in an empty directory with its own tools off, and reads only through ours.
//!
//! Invariant: a CLI is given no path into a repository, and no variable that it does not need.

mod claude;
mod codex;
mod environment;
mod mcp;
mod problem;
mod process;
mod run;
mod session;

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use domain::settings::Cli;
use domain::{Failure, FailureKind, ReviewSettings};
use tokio::process::Command;
use tokio::sync::{Semaphore, SemaphorePermit};

use self::environment::Environment;
pub(crate) use self::problem::Problem;
use self::run::Run;
pub(crate) use self::run::{Charge, Job};
pub(crate) use self::session::{Saved, Session};
use crate::model::Model;
use crate::{Kind, Provider, Reach};

/// Each takes hundreds of megabytes.
const PROCESSES_AT_ONCE: usize = 4;
const CHECK_TIMEOUT: Duration = Duration::from_secs(20);
/// Holds when a review has no time limit of its own.
const LONGEST_RUN: Duration = Duration::from_secs(60 * 60);
/// Tokens. A plan may give a model less room than its API does.
const WINDOW: u64 = 200_000;

/// The CLIs of this machine. Make one for the process: its clones share a limit on processes.
#[derive(Clone)]
pub struct Clis {
    environment: Arc<Environment>,
    slots: Arc<Semaphore>,
}

impl Clis {
    /// Finds the programs and their logins through this process's environment.
    pub fn from_env() -> Self {
        Self::new(std::env::vars_os())
    }

    pub fn new(variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let environment = Arc::new(Environment::new(variables));
        Self { environment, slots: Arc::new(Semaphore::new(PROCESSES_AT_ONCE)) }
    }

    /// Whether a CLI is installed and has a login. No model is called, so a stale login passes.
    pub async fn check(&self, cli: Cli) -> Result<(), Failure> {
        let arguments: &[&str] = match cli {
            Cli::Claude => &["auth", "status"],
            // `codex exec` takes this key, but `codex login status` does not look at it.
            Cli::Codex if self.environment.has("CODEX_API_KEY") => &["--version"],
            Cli::Codex => &["login", "status"],
        };
        let checked = async {
            let empty = self.environment.scratch()?;
            let mut command = self.command(cli);
            command.args(arguments).current_dir(&empty);
            let _slot = self.slot().await;
            let exit = process::run(command, "", CHECK_TIMEOUT).await?;
            if exit.status.success() { Ok(()) } else { Err(Problem::NotLoggedIn) }
        };
        checked.await.map_err(|problem| problem.failure(cli))
    }

    fn command(&self, cli: Cli) -> Command {
        let mut command = Command::new(cli.to_string());
        command.env_clear().envs(self.environment.given_to(cli));
        if cli == Cli::Claude {
            command.envs(claude::SWITCHES);
        }
        command
    }

    async fn slot(&self) -> SemaphorePermit<'_> {
        self.slots.acquire().await.expect("the semaphore is never closed")
    }
}

/// How one review runs one CLI.
#[derive(Clone)]
pub(crate) struct Program {
    clis: Clis,
    pub cli: Cli,
    /// `None` leaves the choice to the CLI, which knows what its login may use.
    model: Option<String>,
    max_turns: u32,
    timeout: Duration,
    /// The review's own limit on runs in flight.
    concurrency: usize,
}

impl Program {
    /// The CLI that a review uses, if it uses one.
    pub fn chosen(
        clis: Option<&Clis>,
        settings: &ReviewSettings,
        providers: &[Provider],
    ) -> Result<Option<Self>, Failure> {
        let no_provider = settings.provider.is_none() && providers.is_empty();
        let (clis, cli) = match (clis, settings.cli) {
            (Some(clis), Some(cli)) => (clis, cli),
            (Some(clis), None) if no_provider => (clis, Cli::Claude),
            (_, None) => return Ok(None),
            (None, Some(cli)) => {
                return Err(FailureKind::Settings.because(format!(
                    "This service does not run local programs such as `{cli}`. \
                     An administrator can remove `cli` and choose a `provider`."
                )));
            }
        };
        let timeout = match settings.timeout_secs {
            0 => LONGEST_RUN,
            seconds => Duration::from_secs(seconds.into()),
        };
        Ok(Some(Self {
            clis: clis.clone(),
            cli,
            model: None,
            max_turns: settings.max_turns.get(),
            timeout,
            concurrency: settings.concurrency.get() as usize,
        }))
    }

    /// A model behind this CLI, with its maker's aliases and prices.
    pub fn model(&self, name: Option<&str>, settings: &ReviewSettings) -> Result<Model, Failure> {
        let kind = match self.cli {
            Cli::Claude => Kind::Anthropic,
            Cli::Codex => Kind::Openai,
        };
        let own_name = self.cli.to_string();
        let maker =
            Provider { name: own_name, kind, base_url: None, key: None, reach: Reach::Anywhere };
        let mut model = Model::describe(&maker, name.unwrap_or(&maker.name), settings)?;
        model.window = Some(model.window.map_or(WINDOW, |window| window.min(WINDOW)));
        model.program = Some(Self { model: name.map(|_| model.id.clone()), ..self.clone() });
        Ok(model)
    }

    /// How many of the review's runs can be under way, when it has `idle` places unused.
    pub fn runs_at_once(&self, idle: usize) -> usize {
        (self.concurrency - idle).clamp(1, PROCESSES_AT_ONCE)
    }

    pub async fn slot(&self) -> SemaphorePermit<'_> {
        self.clis.slot().await
    }
}
