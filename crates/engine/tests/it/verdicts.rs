//! What the verifier and the settings make of a candidate.

use domain::verdict::Tier;
use domain::{DropReason, Severity};
use serde_json::json;
use testkit::ModelReply;

use crate::pull_request::*;

#[tokio::test]
async fn a_clean_review_makes_one_call() {
    let mut pr = PullRequest::with_sum().await;
    let result = pr.review().await;
    assert_eq!((outcome(&result), result.tier), ("complete".into(), Some(Tier::S)));
    assert_eq!(result.usage.calls, 1);
}

#[tokio::test]
async fn a_finding_is_dropped_or_lowered_only_with_a_reason() {
    for (verdict, reason, left) in [
        ("confirm", "", Some((Severity::Major, true))),
        ("reject", "Line 1 returns early.", None),
        ("reject", " ", Some((Severity::Major, false))),
        ("downgrade", "Only tests call it.", Some((Severity::Minor, true))),
        ("downgrade", "", Some((Severity::Major, false))),
        ("fixed", "It is new, so it cannot be.", Some((Severity::Major, false))),
    ] {
        let mut pr = PullRequest::with_sum().await;
        pr.reports_and_rules(&[finding("src/sum.rs", LOOP)], verdict, reason);

        let result = pr.review().await;
        assert_eq!(result.findings.first().map(|it| (it.severity, it.verified)), left, "{verdict}");
        let recorded = result.dropped.first().map(|it| (it.reason, it.detail.as_str()));
        assert_eq!(recorded, left.is_none().then_some((DropReason::Rejected, reason)));
    }
}

#[tokio::test]
async fn when_the_verifier_fails_the_candidates_stand_unverified() {
    let mut pr = PullRequest::with_sum().await;
    pr.model.push(report(&[finding("src/sum.rs", LOOP)]));
    pr.model.respond_with(|_| Some(ModelReply::text("All of them are wrong.")));

    let result = pr.review().await;
    assert_eq!((outcome(&result), result.findings[0].verified), ("complete".into(), false));
    assert!(result.notes[0].starts_with("The verifier left 1 finding unchecked."));
}

#[tokio::test]
async fn many_candidates_are_verified_in_batches_and_each_gets_its_own_verdict() {
    let mut pr = PullRequest::on(&[]).await;
    pr.git.write("a.rs", numbered("x", 25));
    pr.model
        .push(report(&numbered("x", 25).lines().map(|it| finding("a.rs", it)).collect::<Vec<_>>()));
    pr.model.respond_with(|request| {
        let prompt = request.prompt();
        let doomed = prompt.lines().filter(|line| line.contains("at line 17 of"));
        let reject = |line: &str| json!({ "id": line.split(':').next(), "verdict": "reject", "reason": "Guarded." });
        let verdicts: Vec<_> = doomed.map(reject).collect();
        Some(ModelReply::call("report_verdicts", json!({ "verdicts": verdicts })))
    });

    let left = places(&pr.review().await);
    assert_eq!((pr.verifier_requests().len(), left.len()), (3, 24));
    assert!(!left.contains(&"a.rs:17".to_owned()));
}

#[tokio::test]
async fn settings_filter_findings_but_no_default_hides_one_that_blocks() {
    let mut pr = PullRequest::on(&[]).await;
    pr.git.write("a.rs", numbered("x", 5));
    pr.settings["severity_threshold"] = json!("warning");
    pr.settings["suppress"] = json!(["*.rs:performance"]);
    let at = |line: u32, fields| with(finding("a.rs", &format!("step({line})")), fields);
    pr.reports(&[
        at(1, json!({ "severity": "minor" })),
        at(2, json!({ "confidence": 0.05 })),
        at(3, json!({ "category": "performance" })),
        at(4, json!({ "severity": "minor", "confidence": 0.05 })),
        at(5, json!({ "severity": "info" })),
    ]);

    let result = pr.review().await;
    assert_eq!(places(&result), ["a.rs:2", "a.rs:1"]);
    use DropReason::*;
    assert_eq!(dropped(&result), [Suppressed, LowConfidence, BelowThreshold]);
}
