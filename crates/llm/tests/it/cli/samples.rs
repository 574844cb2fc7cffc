//! What the real programs printed, and what we make of it.

use domain::settings::Cli;
use domain::{FailureKind, Tokens, Usd};
use llm::{Answer, Clis};
use serde_json::json;

use super::{CONNECT, Machine, report, task_without_tools};
use crate::reviewer::task;

fn cli_of(sample: &str) -> &str {
    if sample.starts_with("claude") { "claude" } else { "codex" }
}

#[tokio::test]
async fn a_good_run_gives_its_answer() {
    for (sample, answer) in [
        ("claude-success.json", report()),
        ("claude-stream-mcp.jsonl", report()),
        ("claude-no-structured-output.json", Answer::Text("Done.".to_owned())),
        ("codex-success.jsonl", report()),
        ("codex-mcp.jsonl", report()),
        ("codex-retry-then-success.jsonl", report()),
        ("codex-not-json.jsonl", Answer::Text("Looks fine.".to_owned())),
    ] {
        let machine = Machine::running(&format!("{CONNECT} cat $S/{sample}"));
        assert_eq!(machine.ask(cli_of(sample), task("Review.")).await, Ok(answer), "{sample}");
    }
}

#[tokio::test]
async fn a_failed_run_names_its_cause_and_who_can_fix_it() {
    use FailureKind::*;
    for (sample, kind, remedy) in [
        ("claude-not-logged-in.json", KeyRejected, "`claude auth login`"),
        ("claude-401.json", KeyRejected, "`claude auth login`"),
        ("claude-404.json", RequestRejected, "`model`"),
        ("claude-429.json", ProviderDown, "Try again later"),
        ("claude-529.json", ProviderDown, "Try again later"),
        ("claude-credit.json", QuotaSpent, "The login's owner"),
        ("claude-overflow.json", ContextWindow, "`model`"),
        ("claude-refusal.json", Refusal, "`model`"),
        ("claude-max-turns.json", TurnLimit, "`max_turns`"),
        ("claude-max-budget.json", CostCeiling, "`max_cost_usd`"),
        ("claude-bad-structured-output.json", UnreadableReply, "`model`"),
        ("codex-401.jsonl", KeyRejected, "`codex login`"),
        ("codex-429.jsonl", ProviderDown, "Try again later"),
        ("codex-unreachable.jsonl", ProviderDown, "Try again later"),
        ("codex-quota.jsonl", QuotaSpent, "The login's owner"),
        ("codex-overflow.jsonl", ContextWindow, "`model`"),
    ] {
        let machine = Machine::running(&format!("cat $S/{sample}; exit 1"));
        let failure = machine.ask(cli_of(sample), task("Review.")).await.unwrap_err();
        assert_eq!(failure.reason, kind, "{sample}");
        assert!(failure.message.contains(remedy), "{sample}: {failure}");
        assert_eq!(machine.runs().len() > 1, sample == "codex-429.jsonl", "{sample}");
    }
}

#[tokio::test]
async fn a_run_that_never_began_is_sorted_without_repeating_its_words() {
    for (cli, stderr, kind) in [
        ("claude", "error: unknown option --restricted", FailureKind::Settings),
        ("codex", "Error: Unknown feature flag: hooks", FailureKind::Settings),
        ("codex", "data: {input_error_code:input_too_large}", FailureKind::ContextWindow),
        ("codex", "panicked", FailureKind::Internal),
    ] {
        let machine = Machine::running(&format!("echo '{stderr}' | cat - ~/prompt >&2; exit 1"));
        let failure = machine.ask(cli, task("private code")).await.unwrap_err();
        assert_eq!(failure.reason, kind, "{stderr}");
        assert!(!failure.message.contains("private code"));
    }
}

#[tokio::test]
async fn an_answer_given_without_working_tools_is_no_review() {
    for (connect, sample) in [
        ("", "claude-success.json"),
        ("", "codex-success.jsonl"),
        (CONNECT, "claude-stream-mcp-broken.jsonl"),
        (CONNECT, "claude-mcp-not-allowed.json"),
        (CONNECT, "codex-mcp-unapproved.jsonl"),
    ] {
        let machine =
            Machine::running(&format!("{connect} sed s/__pl__/__plumbline__/ $S/{sample}"));
        let failure = machine.ask(cli_of(sample), task("Review.")).await.unwrap_err();
        assert!(failure.message.contains("could not use Plumbline's reading tools"), "{sample}");
    }
}

#[tokio::test]
async fn usage_is_what_the_cli_reported() {
    let tokens = Tokens {
        input_tokens: 420,
        cache_read_tokens: 300,
        cache_write_tokens: 20,
        output_tokens: 50,
    };
    let priced = json!({ "cli": "codex", "model": "m", "cost_rates": { "m": [1, 10] } });
    for (sample, settings, model, micros) in [
        ("claude-success.json", json!({}), "claude-opus-5-6", Some(1560)),
        ("codex-success.jsonl", priced, "m", Some(920)),
        ("codex-success.jsonl", json!({ "cli": "codex" }), "codex", None),
    ] {
        let machine = Machine::running(&format!("cat $S/{sample}"));
        let meter = machine.meter(settings);
        meter.converse(task_without_tools("Review.")).answer().await.unwrap();
        let usage = meter.usage();
        assert_eq!((usage.tokens, usage.cost_usd), (tokens, micros.map(Usd::from_micros)));
        assert_eq!(usage.models, [model]);
    }
}

#[tokio::test]
async fn the_check_tells_missing_from_logged_out_from_ready() {
    let empty = tempfile::tempdir().unwrap();
    let missing = Clis::new([("PATH".into(), empty.path().into())]).check(Cli::Codex).await;
    assert!(missing.unwrap_err().message.contains("`npm install -g @openai/codex`"));

    let mut machine = Machine::running(r#"[ "$*" != "login status" ]"#);
    let logged_out = machine.clis().check(Cli::Codex).await;
    assert_eq!(logged_out.unwrap_err().reason, FailureKind::KeyRejected);
    assert_eq!(machine.clis().check(Cli::Claude).await, Ok(()));
    machine.variables.push(("CODEX_API_KEY", "key"));
    assert_eq!(machine.clis().check(Cli::Codex).await, Ok(()));
}
