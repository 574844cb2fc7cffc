//! The flags and the output of `codex exec`.
//!
//! Its read-only sandbox still reads the whole disk, so its shell is switched off. It prints
//! `error` events in good runs too, and gives a failure as a sentence with no code.

use std::io;
use std::process::ExitStatus;

use domain::Tokens;
use serde_json::{Value, json};
use tokio::process::Command;

use super::run::{Transcript, full_name};
use super::{Charge, Problem, Run, mcp};
use crate::Answer;

const TOKEN_VARIABLE: &str = "PLUMBLINE_MCP_TOKEN";

#[rustfmt::skip]
const FLAGS: &[&str] = &[
    "exec", "--json", "--ignore-user-config", "--ignore-rules", "--ephemeral",
    "--skip-git-repo-check", "-s", "read-only",
    "-c", r#"approval_policy="never""#, "-c", "project_doc_max_bytes=0",
    "-c", "skills.include_instructions=false", "-c", r#"web_search="disabled""#,
    "-c", "agents.enabled=false", "-c", "analytics.enabled=false",
    // The temporary directory may itself lie inside a checkout.
    "-c", "project_root_markers=[]",
    "--disable", "shell_tool", "--disable", "view_image", "--disable", "apps",
    "--disable", "plugins", "--disable", "hooks", "--disable", "unbounded_connection_retries",
];

pub(super) async fn configure(command: &mut Command, run: &Run<'_>) -> io::Result<()> {
    let schema = run.path("schema.json");
    tokio::fs::write(&schema, run.job.schema()).await?;
    command.args(FLAGS).arg("--output-schema").arg(schema);
    // Values are TOML, which reads JSON's strings and booleans.
    let mut set = |key: &str, value: Value| {
        command.arg("-c").arg(format!("{key}={value}"));
    };
    set("model_instructions_file", json!(run.path("system.txt").to_string_lossy()));
    if let Some(effort) = run.job.effort {
        set("model_reasoning_effort", json!(effort));
    }
    if let Some(server) = &run.server {
        let key = |name| format!("mcp_servers.{}.{name}", mcp::NAME);
        set(&key("url"), json!(server.url));
        set(&key("bearer_token_env_var"), json!(TOKEN_VARIABLE));
        set(&key("required"), json!(true));
        set(&key("default_tools_approval_mode"), json!("approve"));
        command.env(TOKEN_VARIABLE, &server.token);
    }
    command.arg("-");
    Ok(())
}

/// `None` when its turn never ended.
pub(super) fn read(events: &[Value], status: ExitStatus) -> Option<Transcript> {
    let is_end =
        |event: &&Value| event["type"] == "turn.completed" || event["type"] == "turn.failed";
    let end = events.iter().rfind(is_end)?;
    let completed = events.iter().filter(|event| event["type"] == "item.completed");
    let mut items = completed.map(|event| &event["item"]);
    if end["type"] == "turn.failed" {
        let worked = items.any(|item| item["type"] != "error");
        let problem = problem(end["error"]["message"].as_str().unwrap_or_default());
        return Some(Transcript::failed(problem, Charge::unreported(worked)));
    }
    let unsent = items.clone().filter(|item| item["error"].is_object());
    let blocked = unsent.filter_map(|call| call["tool"].as_str()).map(full_name).collect();
    let last = items.rfind(|item| item["type"] == "agent_message");
    let text = last.and_then(|message| message["text"].as_str()).unwrap_or_default();
    let answer = match serde_json::from_str(text) {
        _ if !status.success() => Err(Problem::Stopped(status)),
        Ok(report @ Value::Object(_)) => Ok(Answer::Report(report)),
        _ => Ok(Answer::Text(text.to_owned())),
    };
    let [input_tokens, cache_read_tokens, cache_write_tokens, output_tokens] =
        ["input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"]
            .map(|field| end["usage"][field].as_u64().unwrap_or_default());
    let tokens = Tokens { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens };
    let charge = if input_tokens > 0 { Charge::Tokens(tokens) } else { Charge::Unknown };
    Some(Transcript { answer, charge, models: Vec::new(), blocked })
}

fn problem(message: &str) -> Problem {
    let signs = [
        ("context window", Problem::Overflow),
        ("quota exceeded", Problem::Quota),
        ("usage limit", Problem::Quota),
        ("status: 429", Problem::RateLimit),
        ("sign in again", Problem::NotLoggedIn),
        ("flagged", Problem::Refusal),
        ("invalid_request_error", Problem::Rejected),
        ("not supported", Problem::Rejected),
    ];
    let status =
        message.strip_prefix("unexpected status ").and_then(|rest| rest.get(..3)?.parse().ok());
    Problem::named_in(message, signs)
        .unwrap_or_else(|| status.map_or(Problem::Unavailable, Problem::of_status))
}
