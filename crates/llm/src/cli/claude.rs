//! The flags and the output of `claude -p`.
//!
//! Its `subtype` is `success` even for an API error or a missing login, so `is_error` decides.

use std::io;
use std::process::ExitStatus;

use domain::{Tokens, Usd};
use serde_json::{Value, json};
use tokio::process::Command;

use super::run::{Transcript, full_name};
use super::{Charge, Problem, Run, mcp};
use crate::Answer;

pub(super) const SWITCHES: [(&str, &str); 2] = [
    // Otherwise `@/some/path` in a diff puts that local file into the prompt.
    ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
];

#[rustfmt::skip]
const FLAGS: &[&str] = &[
    "-p", "--output-format", "stream-json", "--verbose",
    "--tools", "", "--restricted", "--setting-sources", "", "--strict-mcp-config",
    "--disable-slash-commands", "--no-session-persistence", "--permission-mode", "dontAsk",
];

pub(super) async fn configure(
    command: &mut Command,
    run: &Run<'_>,
    allowance: Option<Usd>,
) -> io::Result<()> {
    let job = run.job;
    command.args(FLAGS).arg("--json-schema").arg(job.schema());
    command.arg("--system-prompt-file").arg(run.path("system.txt"));
    // The report takes a turn of its own.
    command.arg(format!("--max-turns={}", job.program.max_turns.saturating_add(1)));
    command.args(allowance.map(|usd| format!("--max-budget-usd={}", f64::from(usd))));
    command.args(job.effort.map(|effort| format!("--effort={effort}")));
    if let Some(server) = &run.server {
        let headers = json!({ "Authorization": format!("Bearer {}", server.token) });
        let entry = json!({ "type": "http", "url": server.url, "headers": headers });
        let file = run.path("mcp.json");
        tokio::fs::write(&file, json!({ "mcpServers": { mcp::NAME: entry } }).to_string()).await?;
        command.arg("--mcp-config").arg(file);
        command.arg("--allowedTools").args(job.tools.iter().map(|tool| full_name(&tool.name)));
    }
    Ok(())
}

/// `None` when it printed no result.
pub(super) fn read(events: &[Value], status: ExitStatus) -> Option<Transcript> {
    let result = events.iter().rfind(|event| event["type"] == "result")?;
    let starts = events.iter().filter(|event| event["subtype"] == "init");
    let mut servers = starts.flat_map(|start| items(&start["mcp_servers"]));
    let answer = if result["is_error"] != false {
        Err(problem(result))
    } else if !status.success() {
        Err(Problem::Stopped(status))
    } else if servers.any(|server| server["status"] != "connected") {
        Err(Problem::NoTools)
    } else if result["structured_output"].is_object() {
        Ok(Answer::Report(result["structured_output"].clone()))
    } else if result["stop_reason"] == "max_tokens" {
        Ok(Answer::Text(String::new()))
    } else {
        Ok(Answer::Text(result["result"].as_str().unwrap_or_default().to_owned()))
    };
    // It moves to other models by itself, and only this table counts them all.
    let by_model = result["modelUsage"].as_object().into_iter().flatten();
    let mut total = Tokens::default();
    by_model.clone().for_each(|(_, usage)| total += tokens(usage));
    let cost = result["total_cost_usd"].as_f64().and_then(|cost| Usd::try_from(cost).ok());
    let denied = items(&result["permission_denials"]).filter_map(|one| one["tool_name"].as_str());
    Some(Transcript {
        answer,
        charge: cost.map_or(Charge::Tokens(total), |cost| Charge::Reported(total, cost)),
        models: by_model.map(|(model, _)| model.clone()).collect(),
        blocked: denied.map(str::to_owned).collect(),
    })
}

fn problem(result: &Value) -> Problem {
    match result["terminal_reason"].as_str() {
        Some("max_turns") => return Problem::TurnLimit,
        Some("budget_exhausted") => return Problem::Allowance,
        Some("prompt_too_long") => return Problem::Overflow,
        Some("structured_output_retry_exhausted") => return Problem::NoValidReport,
        _ if result["stop_reason"] == "refusal" => return Problem::Refusal,
        _ => {}
    }
    let signs = [
        ("/login", Problem::NotLoggedIn),
        ("credit balance", Problem::Quota),
        ("usage limit", Problem::Quota),
        ("hit your", Problem::Quota),
    ];
    let status = result["api_error_status"].as_u64().and_then(|status| status.try_into().ok());
    Problem::named_in(result["result"].as_str().unwrap_or_default(), signs)
        .unwrap_or_else(|| status.map_or(Problem::Unavailable, Problem::of_status))
}

fn tokens(usage: &Value) -> Tokens {
    let [uncached, cache_read_tokens, cache_write_tokens, output_tokens] =
        ["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens"]
            .map(|field| usage[field].as_u64().unwrap_or_default());
    let input_tokens =
        uncached.saturating_add(cache_read_tokens).saturating_add(cache_write_tokens);
    Tokens { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
