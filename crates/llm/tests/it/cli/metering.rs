//! A CLI's runs pass through the meter as calls to an API do.

use std::sync::Arc;

use async_trait::async_trait;
use domain::{FailureKind, Usd};
use futures::future::join_all;
use llm::{Kind, MemoryJournal, Task, Tool, Toolbox};
use serde_json::{Value, json};

use super::{CONNECT, Machine, report, task_without_tools};
use crate::reviewer::task;

const SUCCEED: &str = "cat $S/claude-success.json";

fn allowance(arguments: &str) -> f64 {
    let flag = arguments.split(' ').find_map(|word| word.strip_prefix("--max-budget-usd="));
    flag.and_then(|dollars| dollars.parse().ok()).expect("an allowance")
}

#[tokio::test]
async fn settings_reach_the_cli_as_flags() {
    let machine = Machine::running("");
    for (cli, flags) in [
        ("claude", &["--model=m", "--effort=high", "--max-turns=4", "--max-budget-usd=2.5"][..]),
        ("codex", &["--model=m", r#"model_reasoning_effort="high""#]),
    ] {
        let settings = json!({
            "cli": cli, "model": "m", "effort": "high", "max_turns": 3, "max_cost_usd": 2.5,
        });
        machine.meter(settings).converse(task("Review.")).answer().await.unwrap_err();
        let run = machine.runs().pop().unwrap();
        assert!(flags.iter().all(|flag| run.split(' ').any(|word| word == *flag)), "{run}");
    }

    let unset = machine.meter(json!({ "max_cost_usd": 0 }));
    unset.converse(task("Review.")).answer().await.unwrap_err();
    let run = machine.runs().pop().unwrap();
    assert!(
        ["--model", "--effort", "--max-budget"].iter().all(|flag| !run.contains(flag)),
        "{run}"
    );
}

#[tokio::test]
async fn an_alias_names_a_model_of_the_clis_maker() {
    let machine = Machine::running("");
    for (cli, maker) in [("claude", Kind::Anthropic), ("codex", Kind::Openai)] {
        let meter = machine.meter(json!({ "cli": cli, "model": "deep" }));
        assert!(llm::Meter::estimate([(&meter, 1000)]).cost_usd > Some(Usd::ZERO));
        meter.converse(task("Review.")).answer().await.unwrap_err();
        let flag = format!("--model={}", maker.alias("deep").unwrap());
        assert!(machine.runs().pop().unwrap().ends_with(&flag));
    }
}

#[tokio::test]
async fn runs_under_way_together_share_the_ceiling() {
    // No run ends before all three have begun.
    let gather = "while [ $(wc -l < ~/runs) -lt 3 ]; do sleep 0.01; done";
    let machine = Machine::running(&format!("{gather}; {SUCCEED}"));
    let meter = machine.meter(json!({ "max_cost_usd": 3, "timeout_secs": 60 }));

    let ask = async |prompt| meter.converse(task_without_tools(prompt)).answer().await;
    let answers = join_all(["a", "b", "c"].map(ask)).await;

    assert_eq!(answers, [Ok(report()), Ok(report()), Ok(report())]);
    assert_eq!(machine.runs().iter().map(|run| allowance(run)).collect::<Vec<_>>(), [1.0; 3]);
}

#[tokio::test]
async fn few_processes_run_at_once() {
    let count = "touch ~/on.$$; ls ~/on.* | wc -l >> ~/counts; sleep 0.1; rm ~/on.$$";
    let machine = Machine::running(&format!("{count}; {SUCCEED}"));
    let meter = machine.meter(json!({ "concurrency": 12, "max_cost_usd": 0 }));

    let ask = async |n: u32| meter.converse(task_without_tools(&n.to_string())).answer().await;
    assert!(join_all((0..12).map(ask)).await.iter().all(Result::is_ok));

    assert!(machine.read("counts").lines().all(|n| n.trim().parse::<u32>().unwrap() <= 4));
}

#[tokio::test]
async fn no_run_begins_once_the_ceiling_is_spent() {
    let machine = Machine::running(SUCCEED);
    let meter = machine.meter(json!({ "max_cost_usd": 0.002 }));
    let ask = async |prompt| meter.converse(task_without_tools(prompt)).answer().await;

    assert_eq!([ask("a").await, ask("b").await], [Ok(report()), Ok(report())]);

    assert_eq!(ask("c").await.unwrap_err().reason, FailureKind::CostCeiling);
    assert_eq!(
        machine.runs().iter().map(|run| allowance(run)).collect::<Vec<_>>(),
        [0.002, 0.00044]
    );
}

#[tokio::test]
async fn a_saved_run_is_reused_until_it_is_discarded_or_what_it_read_changes() {
    let machine = Machine::running(&format!("{CONNECT} read_file > ~/read; {SUCCEED}"));
    let journal = Arc::new(MemoryJournal::default());
    let ask = async |task| {
        let mut conversation = machine.meter_with(json!({}), journal.clone()).converse(task);
        assert_eq!(conversation.answer().await, Ok(report()));
        conversation
    };

    ask(task("Review.")).await;
    let mut again = ask(task("Review.")).await;
    assert_eq!(machine.runs().len(), 1);

    again.discard().await;
    ask(task("Review.")).await;
    assert_eq!(machine.runs().len(), 2);

    ask(Task { toolbox: Arc::new(Edited), ..task("Review.") }).await;
    assert_eq!(machine.runs().len(), 3);
}

#[tokio::test]
async fn feedback_goes_out_with_the_task_and_the_earlier_answer() {
    let machine = Machine::running(SUCCEED);
    let mut conversation = machine.meter(json!({})).converse(task_without_tools("Review this."));
    conversation.answer().await.unwrap();

    conversation.retry("That quote is not in a.rs.").await.unwrap();

    let prompt = machine.read("prompt");
    let parts = ["Review this.", "Example finding.", "That quote is not in a.rs."];
    assert!(parts.map(|part| prompt.find(part).unwrap()).is_sorted());
}

#[tokio::test]
async fn a_model_that_keeps_reading_is_told_to_answer() {
    let machine = Machine::running(&format!(
        "{CONNECT} for n in $(seq 9); do read_file; done > ~/read; cat $S/codex-mcp.jsonl"
    ));
    let meter = machine.meter(json!({ "cli": "codex", "max_turns": 1 }));
    assert_eq!(meter.converse(task("Review.")).answer().await, Ok(report()));
    let count = |text| machine.read("read").matches(text).count();
    assert_eq!((count("the text of a.rs"), count("Answer now")), (8, 1));
}

#[tokio::test]
async fn the_fallback_model_takes_over_from_one_that_is_out_of_quota() {
    let machine = Machine::running(&format!(
        r#"case "$*" in *--model=first*) cat $S/claude-credit.json; exit 1;; esac; {SUCCEED}"#
    ));
    let meter = machine.meter(json!({ "model": "first", "fallback_model": "second" }));
    assert_eq!(meter.converse(task_without_tools("Review.")).answer().await, Ok(report()));
    assert_eq!(meter.notes(), ["second took over from first, which was out of quota."]);
}

/// The same tools over another commit.
struct Edited;

#[async_trait]
impl Toolbox for Edited {
    fn tools(&self) -> Vec<Tool> {
        task("").toolbox.tools()
    }

    async fn call(&self, _: &str, _: Value) -> Result<String, String> {
        Ok("other text".to_owned())
    }
}
