//! One run of a CLI: its scratch directory, its tool server, and what came of it.
//!
//! Both CLIs exit 0 with a fine-looking answer when their model could not use a single tool.
//!
//! Invariant: such an answer is a failure.

use std::io;
use std::path::PathBuf;

use domain::settings::{Cli, Effort};
use domain::{Tokens, Usd};
use serde_json::Value;
use tempfile::TempDir;

use super::mcp::{self, Server};
use super::{Problem, Program, Saved, claude, codex, process};
use crate::{Answer, CallKey, Task, Tool};

/// `codex` has no limit on turns, so the tool server allows this many calls for each.
const CALLS_PER_TURN: usize = 8;

/// Everything that a run is asked.
pub(crate) struct Job<'a> {
    pub program: &'a Program,
    pub effort: Option<Effort>,
    pub task: &'a Task,
    pub tools: Vec<Tool>,
}

/// A run that is ready to start.
pub(crate) struct Run<'a> {
    pub(super) job: &'a Job<'a>,
    /// `None` when the task has no reading tools.
    pub(super) server: Option<Server>,
    scratch: TempDir,
}

/// What a CLI's output says.
pub(super) struct Transcript {
    pub answer: Result<Answer, Problem>,
    pub charge: Charge,
    pub models: Vec<String>,
    /// Tools that the model called and the CLI could not or would not run.
    pub blocked: Vec<String>,
}

/// What a run cost, by the CLI's own account.
#[derive(Clone, Copy)]
pub(crate) enum Charge {
    Reported(Tokens, Usd),
    Tokens(Tokens),
    /// The model may have worked, but the run ended before its figures came.
    Unknown,
}

impl Charge {
    /// For a run that ended with no figures.
    pub(super) fn unreported(model_worked: bool) -> Self {
        if model_worked { Self::Unknown } else { Self::Reported(Tokens::default(), Usd::ZERO) }
    }
}

impl Job<'_> {
    pub fn key(&self) -> CallKey {
        let Self { program, effort, task, tools } = self;
        CallKey::of(&(
            program.cli,
            &program.model,
            effort,
            &task.system,
            &task.prompt,
            &task.report,
            tools,
        ))
    }

    pub async fn prepare(&self) -> io::Result<Run<'_>> {
        let mut server = None;
        if !self.tools.is_empty() {
            let most_calls = self.program.max_turns as usize * CALLS_PER_TURN;
            server = Some(Server::start(self.task.toolbox.clone(), most_calls).await?);
        }
        let scratch = self.program.clis.environment.scratch()?;
        let run = Run { job: self, server, scratch };
        tokio::fs::create_dir(run.path("empty")).await?;
        tokio::fs::write(run.path("system.txt"), self.system()).await?;
        Ok(run)
    }

    /// `claude` refuses a schema that names its draft.
    pub(super) fn schema(&self) -> String {
        let mut schema = self.task.report.schema.clone();
        schema.as_object_mut().map(|schema| schema.remove("$schema"));
        schema.to_string()
    }

    /// The task speaks of tools by their plain names, and `codex` shows a tool only when asked.
    fn system(&self) -> String {
        let Tool { name, description, .. } = &self.task.report;
        let (system, turns) = (&self.task.system, self.program.max_turns);
        let mut text = format!(
            "{system}\n\nWhere you are told to call `{name}`, give its arguments as your final \
             structured output instead, within {turns} turns. {description}\n\
             The working directory is empty on purpose.\n"
        );
        for Tool { name, description, schema } in &self.tools {
            let full_name = full_name(name);
            text += &format!("\n`{name}` is the tool `{full_name}`. {description} {schema}\n");
        }
        text
    }
}

impl Run<'_> {
    pub async fn finish(&self, allowance: Option<Usd>) -> (Result<Saved, Problem>, Charge) {
        let Transcript { answer, charge, models, blocked } = match self.execute(allowance).await {
            Ok(transcript) => transcript,
            Err(problem) => {
                let stopped = matches!(problem, Problem::Timeout(_) | Problem::TooMuchOutput);
                return (Err(problem), Charge::unreported(stopped));
            }
        };
        let readings = self.server.as_ref().map(Server::readings).unwrap_or_default();
        let found = self.server.as_ref().is_none_or(Server::was_found);
        let shut_out = self.job.tools.iter().any(|tool| blocked.contains(&full_name(&tool.name)));
        let saved = answer.and_then(|answer| {
            if !found || (shut_out && readings.is_empty()) {
                return Err(Problem::NoTools);
            }
            Ok(Saved { answer, models, readings })
        });
        (saved, charge)
    }

    async fn execute(&self, allowance: Option<Usd>) -> Result<Transcript, Problem> {
        let Program { clis, cli, timeout, model, .. } = self.job.program;
        let mut command = clis.command(*cli);
        command.current_dir(self.path("empty"));
        match cli {
            Cli::Claude => claude::configure(&mut command, self, allowance).await?,
            Cli::Codex => codex::configure(&mut command, self).await?,
        }
        // Joined by `=`, a name from a repository's settings cannot pass for a flag.
        command.args(model.iter().map(|model| format!("--model={model}")));
        let exit = process::run(command, &self.job.task.prompt, *timeout).await?;
        let lines = exit.stdout.lines();
        let events: Vec<Value> = lines.filter_map(|line| serde_json::from_str(line).ok()).collect();
        let transcript = match cli {
            Cli::Claude => claude::read(&events, exit.status),
            Cli::Codex => codex::read(&events, exit.status),
        };
        Ok(transcript.unwrap_or_else(|| {
            let problem = Problem::of_early_exit(&exit);
            let cut_short = matches!(problem, Problem::Stopped(_)) && !events.is_empty();
            Transcript::failed(problem, Charge::unreported(cut_short))
        }))
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }
}

impl Transcript {
    pub fn failed(problem: Problem, charge: Charge) -> Self {
        Self { answer: Err(problem), charge, models: Vec::new(), blocked: Vec::new() }
    }
}

/// What both CLIs call one of our tools.
pub(super) fn full_name(tool: &str) -> String {
    format!("mcp__{}__{tool}", mcp::NAME)
}
