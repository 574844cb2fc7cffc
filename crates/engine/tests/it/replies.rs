//! Replies as real models give them.

use std::sync::Arc;

use domain::{DropReason, ReviewResult, Severity};
use proptest::prelude::*;
use serde_json::{Value, json};
use testkit::ModelReply;

use crate::pull_request::*;

const IMPACT: &str = "The range includes items.len(), so the last pass always panics.";

fn sample(name: &str) -> String {
    let path = format!("{}/../testkit/replies/{name}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).expect("a sample reply")
}

fn always(pr: &PullRequest, reply: ModelReply) {
    pr.model.respond_with(move |request| request.offers("report_findings").then(|| reply.clone()));
}

async fn review_with(name: &str) -> (ReviewResult, usize) {
    let mut pr = PullRequest::with_sum().await;
    let text = sample(name);
    always(
        &pr,
        if name.starts_with("http") { ModelReply::raw(200, text) } else { ModelReply::text(text) },
    );
    (pr.review().await, pr.reviewer_requests().len())
}

#[tokio::test]
async fn a_report_is_found_whatever_is_around_it() {
    for (name, impact) in [
        ("plain", IMPACT.to_owned()),
        ("fenced", IMPACT.to_owned()),
        ("prose", IMPACT.to_owned()),
        ("inner-fence", format!("{IMPACT} Use:\n```rust\nfor i in 0..items.len() {{\n```")),
        ("raw-newline", IMPACT.replace(", ", ",\n")),
        ("think", IMPACT.to_owned()),
        ("think-close-only", IMPACT.to_owned()),
        ("tag-in-string", format!("{IMPACT} The text </think> here is ordinary content.")),
        ("loose-types", IMPACT.to_owned()),
        ("line-range", IMPACT.to_owned()),
        ("one-bad-item", IMPACT.to_owned()),
    ] {
        let (result, requests) = review_with(&format!("ok-{name}.txt")).await;
        assert_eq!((outcome(&result), requests), ("complete".into(), 1), "{name}");
        assert_eq!(places(&result), ["src/sum.rs:3"], "{name}");
        let found = &result.findings[0];
        assert_eq!(
            (found.severity, &*found.title, &found.impact),
            (Severity::Major, TITLE, &impact)
        );
        assert_eq!(result.summary, "One bug found.");
        let unusable = usize::from(name == "one-bad-item");
        assert_eq!(dropped(&result), vec![DropReason::Unusable; unusable], "{name}");
    }
}

#[tokio::test]
async fn slips_with_one_meaning_are_mended_and_the_text_is_left_alone() {
    let mut pr = PullRequest::with_sum().await;
    let impact = "`f(a), ]` misses \\d\n```\n\tx, }\n```";
    let slipped = sample("ok-plain.txt").replace(IMPACT, impact).replace("}\n ]", "},\n ],");
    always(&pr, ModelReply::text(slipped));

    assert_eq!(pr.review().await.findings[0].impact, impact);
}

#[tokio::test]
async fn a_finding_that_repeats_itself_is_cut() {
    let mut pr = PullRequest::with_sum().await;
    let endless = format!("{IMPACT}{}", " and again".repeat(7000));
    always(&pr, ModelReply::text(sample("ok-plain.txt").replace(IMPACT, &endless)));

    let impact = &pr.review().await.findings[0].impact;
    assert!(impact.starts_with(IMPACT) && impact.ends_with('…') && impact.len() < 3000);
}

#[tokio::test]
async fn an_unreadable_reply_fails_the_review_after_one_request_for_repair() {
    for name in [
        "fail-truncated.txt",
        "fail-think-unclosed.txt",
        "fail-empty.txt",
        "http-reasoning-only.json",
        "fail-refusal.txt",
        "fail-wrong-shape.txt",
        "fail-echoed-example.txt",
    ] {
        let (result, requests) = review_with(name).await;
        assert_eq!((outcome(&result), requests), ("failed unreadable_reply".into(), 2), "{name}");
        assert_eq!(files(&result), ["src/sum.rs unread: its review failed"]);
        assert!(result.findings.is_empty() && result.usage.tokens.total() > 0, "{name}");
    }
}

#[tokio::test]
async fn a_flagged_refusal_is_final_and_an_error_in_a_200_is_retried() {
    let (result, requests) = review_with("http-refusal.json").await;
    assert_eq!((outcome(&result), requests), ("failed refusal".into(), 1));

    for name in ["http-error-in-200.json", "http-no-choices.json"] {
        let (result, requests) = review_with(name).await;
        assert_eq!(outcome(&result), "failed provider_down", "{name}");
        assert!(requests > 1);
    }
}

#[tokio::test]
async fn a_repaired_reply_counts_and_an_unusable_one_is_not_replayed() {
    let mut pr = PullRequest::with_sum().await;
    pr.journal = Some(Arc::default());
    (0..3).for_each(|_| pr.model.push(ModelReply::text("Looks fine to me.")));
    assert_eq!(outcome(&pr.review().await), "failed unreadable_reply");

    let bare =
        json!({ "path": "src/sum.rs", "title": TITLE, "evidence": LOOP, "severity": "High" });
    let call = json!({ "name": "report_findings", "arguments": { "findings": [bare] } });
    pr.model.push(ModelReply::text(format!("<tool_call>{call}</tool_call>")));
    assert_eq!(places(&pr.review().await), ["src/sum.rs:3"]);
}

#[tokio::test]
async fn secrets_reach_neither_the_result_nor_the_ledger_and_the_finding_still_follows_its_code() {
    let classic = format!("ghp_{}", "aB3dE6gH9jK2".repeat(3));
    let installation = format!("ghs_12345_eyJ{0}.eyJ{0}.{0}", "hbGciOiJSUzI1N-_".repeat(10));
    let line = format!("connect(\"{classic}\", \"{installation}\");");
    let mut pr = PullRequest::on(&[]).await;
    pr.git.write("a.rs", &line);
    let fields = json!({
        "title": classic, "fix": installation, "suggestion": line.replace("connect", "open"),
        "impact": format!("{} {classic}", "x".repeat(1980)),
    });
    pr.reports(&[with(finding("a.rs", &line), fields)]);
    let first = pr.review().await;
    pr.git.write("a.rs", format!("start();\n{line}"));
    pr.reports(&[]);
    let second = pr.review().await;

    assert_eq!(places(&second), ["a.rs:2"]);
    let kept = json!([first, second, pr.ledger]).to_string();
    assert!(!kept.contains("aB3dE6") && !kept.contains("hbGciOiJ"), "{kept}");
}

#[test]
fn a_written_password_is_redacted_and_code_that_handles_one_is_not() {
    assert_eq!(engine::redact(r#"password = "hunter2hunter2""#), r#"password = "<SECRET_1>""#);
    for code in [
        "let password = user.password.clone();",
        r#"token = request.headers.get("token")"#,
        "api_key: self.api_key,",
        "secret = load_secret(name)",
    ] {
        assert_eq!(engine::redact(code), code);
    }
}

/// Reviews `src/sum.rs` once for each generated reply.
fn for_any_reply<T: std::fmt::Debug>(
    cases: impl Strategy<Value = T>,
    reply: impl Fn(&T) -> String,
    check: impl Fn(&T, ReviewResult) -> Result<(), TestCaseError>,
) {
    let runtime = tokio::runtime::Runtime::new().expect("a runtime");
    let pr = runtime.block_on(PullRequest::with_sum());
    let change = runtime.block_on(pr.change());
    let run = |case| {
        always(&pr, ModelReply::text(reply(&case)));
        check(&case, runtime.block_on(pr.review_of(change.clone())).result)
    };
    seeded(100).run(&cases, run).expect("the property holds");
}

fn report_text(impact: &str) -> String {
    let item: Value = with(finding("src/sum.rs", LOOP), json!({ "impact": impact }));
    json!({ "summary": "One.", "findings": [item] }).to_string()
}

#[test]
fn a_reply_that_is_cut_anywhere_is_never_a_clean_review() {
    let draft = r#"{"summary": "Fine.", "findings": []}"#;
    let openings = vec![
        String::new(),
        "```json\n".into(),
        format!("<think>{draft}</think>"),
        format!("{draft}\nNo, wait:\n"),
    ];
    for_any_reply(
        (prop::sample::select(openings), r#"[a-z"{}\[\]\\ ]{0,30}"#, any::<prop::sample::Index>()),
        |(opening, impact, cut)| {
            let text = report_text(impact);
            format!("{opening}{}", &text[..1 + cut.index(text.len() - 1)])
        },
        |_, result| {
            prop_assert_eq!(outcome(&result), "failed unreadable_reply");
            Ok(())
        },
    );
}

#[test]
fn a_whole_report_survives_any_reasoning_and_any_text_in_its_fields() {
    let noise = r#"([a-zé {}\[\]:,\\<>`]|"|\{"findings": \[\]\}|<think>){0,20}"#;
    for_any_reply(
        (noise, r#"a([é"{}\[\]\\`]|</think>|<think>){0,20}"#),
        |(reasoning, impact)| {
            format!("<think>{reasoning}</think>\nSo: {} Done.", report_text(impact))
        },
        |(_, impact), result| {
            prop_assert_eq!(result.findings.first().map(|it| &it.impact), Some(impact));
            Ok(())
        },
    );
}

#[test]
fn a_damaged_report_keeps_its_finding_or_says_that_it_lost_it() {
    for_any_reply(
        (any::<prop::sample::Index>(), 0..6usize, r#"["'{}\[\],:\\\n/#é]{0,3}"#),
        |(at, removed, inserted)| {
            let mut text = report_text("It panics.");
            let at = at.index(text.len() - removed);
            text.replace_range(at..at + removed, inserted);
            text
        },
        |_, result| {
            let is_accounted = result.findings.len() + result.dropped.len() > 0;
            prop_assert!(is_accounted || outcome(&result) == "failed unreadable_reply");
            Ok(())
        },
    );
}
