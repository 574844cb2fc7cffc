//! Several reviewers: their lenses and models, their votes, and the ceiling over them all.

use std::sync::Arc;

use domain::settings::Strategy;
use domain::{DropReason, Progress, ReviewResult, WorkState};
use serde_json::{Value, json};
use testkit::{ModelReply, ModelRequest};

use crate::pull_request::*;

const INDEX: &str = "sum += items[i];";

/// The prompt before the lens, and the lens's name.
fn lens_of(request: &ModelRequest) -> (String, String) {
    let prompt = request.prompt();
    let (shared, own) = prompt.split_once("\n# Your lens: ").expect("a lens");
    (shared.to_owned(), own.lines().next().expect("its name").to_owned())
}

/// Each reviewer's request as `lens model`, sorted.
fn seats(pr: &PullRequest) -> Vec<String> {
    let seat = |it: &ModelRequest| {
        format!("{} {}", lens_of(it).1, it.body["model"].as_str().expect("a model"))
    };
    let mut seats: Vec<_> = pr.reviewer_requests().iter().map(seat).collect();
    seats.sort();
    seats
}

fn by_lens(pr: &PullRequest, reply: impl Fn(&str) -> ModelReply + Send + Sync + 'static) {
    pr.model.respond_with(move |it| it.offers("report_findings").then(|| reply(&lens_of(it).1)));
}

fn finders(result: &ReviewResult) -> Vec<Vec<String>> {
    let names = |it: &domain::Finding| it.found_by.iter().map(ToString::to_string).collect();
    result.findings.iter().map(names).collect()
}

fn minor(evidence: &str, title: &str) -> Value {
    with(finding("src/sum.rs", evidence), json!({ "severity": "minor", "title": title }))
}

#[tokio::test]
async fn a_councils_reviewers_run_together_on_one_prefix_and_their_findings_are_pooled() {
    let mut pr = PullRequest::with_sum().await;
    pr.settings = json!({
        "strategy": "council", "models": ["one", "scripted/two"], "effort": "low",
        "verifier_model": "judge", "verifier_effort": "high",
    });
    by_lens(&pr, |lens| match lens {
        "risk" => report(&[finding("src/sum.rs", LOOP)]),
        "design" => report(&[minor(&format!("{LOOP}\n{INDEX}"), "It goes too far")]),
        "tests" => report(&[with(minor(LOOP, "No test"), json!({ "category": "testing" }))]),
        _ => report(&[]),
    });
    let model = pr.model.clone();
    model.hold();
    let all_at_once = async {
        model.arrived(4).await;
        model.release();
    };
    let (result, ()) = tokio::join!(pr.review(), all_at_once);

    assert_eq!(seats(&pr), ["design two", "operations two", "risk one", "tests one"]);
    let shared = |it: &ModelRequest| (it.system(), it.body["tools"].clone(), lens_of(it).0);
    let requests = pr.reviewer_requests();
    assert!(requests.iter().all(|request| shared(request) == shared(&requests[0])));
    assert_eq!(requests[0].body["reasoning_effort"], "low");
    let [verifier] = &pr.verifier_requests()[..] else { panic!("not one verifier") };
    assert_eq!([&verifier.body["model"], &verifier.body["reasoning_effort"]], ["judge", "high"]);

    assert_eq!(finders(&result), [vec!["risk (one)", "design (two)"], vec!["tests (one)"]]);
    assert_eq!((&*result.findings[0].title, dropped(&result)), (TITLE, vec![DropReason::Merged]));
    assert_eq!((result.strategy, result.reviewers.len()), (Some(Strategy::Council), 4));
    assert_eq!((result.verifier.as_deref(), &*result.summary), (Some("judge"), "Sums."));

    let progress = pr.progress.lock();
    let Progress::Reviewing { reviewers, done: 0, .. } = &progress[0] else {
        panic!("{progress:?}")
    };
    assert_eq!([reviewers[0].state, reviewers[1].state], [WorkState::Running, WorkState::Pending]);
    let Some(Progress::Verifying { reviewers, state, .. }) = progress.last() else { panic!() };
    let states: Vec<_> = reviewers.iter().map(|one| one.state).chain([*state]).collect();
    assert_eq!(states, [1, 1, 1, 0, 2].map(|findings| WorkState::Done { findings }));
}

#[tokio::test]
async fn chosen_lenses_replace_the_strategys_and_every_model_of_a_panel_reads() {
    let mut pr = PullRequest::with_sum().await;
    pr.settings = json!({
        "strategy": "thermos", "lenses": ["performance", "architecture", "performance"],
        "models": ["a", " b ", "", "A", "c"],
    });
    pr.review().await;
    assert_eq!(seats(&pr), ["architecture b", "performance a", "performance c"]);
}

#[tokio::test]
async fn each_sample_is_its_own_call_and_only_a_lesser_finding_needs_votes() {
    let mut pr = PullRequest::with_sum().await;
    pr.settings = json!({ "samples": 3, "min_support": 2, "concurrency": 1, "model": "m" });
    pr.journal = Some(Arc::default());
    pr.model.push(report(&[finding("src/sum.rs", LOOP), minor("let mut sum = 0;", "Overflow")]));
    pr.model.push(report(&[minor("pub fn total(items: &[u32]) -> u32 {", "Said once")]));
    pr.model.push(report(&[minor("let mut sum = 0;", "overflow")]));
    let result = pr.review().await;

    assert_eq!(places(&result), ["src/sum.rs:3", "src/sum.rs:2"]);
    assert_eq!(dropped(&result), [DropReason::TooFewVotes]);
    assert_eq!(result.dropped[0].detail, "1 vote of the 2 needed");
}

#[tokio::test]
async fn a_short_quote_within_a_long_one_about_something_else_is_a_second_finding() {
    let mut pr = PullRequest::on(&[]).await;
    pr.git.write("src/sum.rs", numbered("a", 15));
    pr.settings["strategy"] = json!("crosscheck");
    by_lens(&pr, |lens| match lens {
        "risk" => report(&[minor(&numbered("a", 15), "Steps run without the lock")]),
        _ => report(&[minor("let a_9 = step(9);", "Nine is reserved")]),
    });
    assert_eq!(places(&pr.review().await), ["src/sum.rs:1", "src/sum.rs:9"]);
}

#[tokio::test]
async fn a_lens_that_fails_makes_the_review_partial_and_only_it_is_asked_again() {
    let mut pr = PullRequest::with_sum().await;
    pr.settings["strategy"] = json!("crosscheck");
    pr.journal = Some(Arc::default());
    by_lens(&pr, |lens| match lens {
        "risk" => report(&[finding("src/sum.rs", LOOP)]),
        _ => ModelReply::error(404, "model_not_found", "No."),
    });
    let result = pr.review().await;
    assert_eq!((outcome(&result), places(&result).len()), ("partial request_rejected".into(), 1));
    assert_eq!(files(&result), ["src/sum.rs unread: its review failed, for the design lens"]);

    by_lens(&pr, |_| report(&[]));
    let result = pr.review().await;
    assert_eq!((outcome(&result), places(&result).len()), ("complete".into(), 1));
    assert_eq!(seats(&pr), ["design local-model", "design local-model", "risk local-model"]);
}

#[tokio::test]
async fn a_strategy_steps_down_until_it_fits_the_ceiling_and_says_so() {
    let mut pr = PullRequest::with_sum().await;
    // With free input, a reviewer and the verifier are each expected to cost $0.04.
    let thermos = json!({ "strategy": "thermos", "model": "m", "cost_rates": { "m": [0, 10] } });
    let steps = [
        (0.24, Strategy::Thermos, 5),
        (0.23, Strategy::Council, 4),
        (0.19, Strategy::Crosscheck, 2),
        (0.03, Strategy::Solo, 1),
    ];
    for (ceiling, strategy, calls) in steps {
        pr.settings = with(thermos.clone(), json!({ "max_cost_usd": ceiling }));
        let result = pr.review_of(pr.change().await).await.result;
        assert_eq!((result.strategy, result.usage.calls), (Some(strategy), calls));
        assert_eq!(outcome(&result), "complete");
        let said = format!("stepped down from `thermos` (5 reviewers) to `{strategy}`");
        assert_eq!(result.notes.concat().contains(&said), strategy != Strategy::Thermos);
    }

    pr.settings = with(thermos, json!({ "samples": 3, "max_cost_usd": 0.3, "dry_run": true }));
    let result = pr.review().await;
    assert!(result.notes[0].contains("(15 reviewers) to `thermos` (5 reviewers)"));
    assert_eq!(result.usage.cost_usd.unwrap().to_string(), "$0.10");
}

#[tokio::test]
async fn related_files_share_a_group_and_the_riskiest_group_is_read_first() {
    let mut pr = PullRequest::on(&[]).await;
    let filler = |name: &str| format!("// {}\n", name.repeat(1000)).repeat(22);
    pr.git.write("a/report.rs", filler("a") + "fn weekly_totals() {}\n");
    pr.git.write("b/cache.go", filler("b")).write("tests/cache_test.go", filler("t"));
    pr.git.write("c/mailer.rs", filler("c") + "weekly_totals();\n");
    pr.git.write("z/auth.rs", filler("z")).write("z/other.rs", filler("o"));
    pr.settings = with(pr.settings.clone(), json!({ "concurrency": 1, "context_tokens": 0 }));
    assert_eq!(outcome(&pr.review().await), "complete");

    let headings = |request: &ModelRequest| {
        let prompt = request.prompt();
        let paths = prompt.lines().filter_map(|it| it.strip_prefix("## ")?.split(' ').next());
        paths.collect::<Vec<_>>().join(" ")
    };
    let groups: Vec<_> = pr.reviewer_requests().iter().map(headings).collect();
    let expected =
        ["z/auth.rs z/other.rs", "a/report.rs c/mailer.rs", "b/cache.go tests/cache_test.go"];
    assert_eq!(groups, expected);
}
