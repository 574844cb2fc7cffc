//! The history, a review's page and the re-run button.

use domain::Role;
use http::{Method, StatusCode};
use serde_json::json;
use testkit::{FakePull, ModelReply, Page, soon};

use super::{Hosted, Team};
use crate::world::{Seen, fixtures};

/// Acme, with a key for the scripted model, which reports the bug in the fixtures.
pub async fn ready() -> (Hosted, Team) {
    let world = Hosted::start().await;
    let mut team = world.acme().await;
    team.add_key("scripted", &world.model).await;
    world.model.always_finds("src/refund.rs", fixtures::BUG, fixtures::TITLE);
    (world, team)
}

/// Where the pull request's check leads.
fn details(pull: &FakePull) -> String {
    pull.check().unwrap().details_url.unwrap()
}

fn rows(page: &Page) -> Vec<String> {
    page.texts("tr").into_iter().skip(1).collect()
}

#[tokio::test]
async fn the_history_tells_outcomes_apart_and_filters_as_people_type() {
    let (world, mut team) = ready().await;
    team.open("").await.shows("Reviews").hides("Filter");
    let new = |title| team.repo.new_pull().title(title);
    new("Refund <b>sooner</b>").author("Mona").open([fixtures::DOUBLE_REFUND]);
    world.run_jobs().await;
    new("Say more").open([fixtures::README]);
    world.run_jobs().await;
    new("Not ready").draft().open([("notes.txt", "Soon.\n")]);
    world.run_jobs().await;

    let [skipped, passed, blocked] = &rows(team.open("").await)[..] else { panic!("three rows") };
    assert!(skipped.starts_with("Skipped Not ready") && skipped.contains("Not known"), "{skipped}");
    assert!(passed.starts_with("Passed Say more acme/shop #2"), "{passed}");
    assert!(blocked.starts_with("Blocked Refund <b>sooner</b> acme/shop #1 by Mona"), "{blocked}");
    // The scripted model has no price.
    assert!(blocked.contains("1 blocking") && blocked.contains("Unknown"), "{blocked}");

    let browser = &mut team.owner.browser;
    for (filter, expected) in [
        (("Outcome", "Blocked"), blocked),
        (("Author", " @mONA "), blocked),
        (("Pull request number", "#2"), passed),
    ] {
        browser.submit("Filter", &[("Repository", "acme/shop"), filter]).await;
        assert_eq!(rows(browser.page()), [expected.as_str()]);
        browser.follow("Clear").await;
    }
    browser.submit("Filter", &[("Author", "nobody")]).await.shows("No review matches");
    let page = browser.submit("Filter", &[("Pull request number", "two")]).await;
    assert_eq!(page.value("Pull request number"), "two");
    assert_eq!(page.error("Pull request number").unwrap(), "Enter a number, such as 128.");
    team.open("/reviews?repository=elsewhere").await.shows("No review matches");
}

#[tokio::test]
async fn paging_keeps_its_filter_and_its_place_while_reviews_arrive() {
    let (world, mut team) = ready().await;
    team.repo.open_pull([fixtures::README]);
    world.run_jobs().await;
    world
        .execute(
            "INSERT INTO reviews (org_id, id, pull_request_id, repository_id, number, head, base_ref,
                                  title, author, trigger, stage, report, outcome)
             SELECT org_id, lpad(to_hex(n), 32, '0')::uuid, pull_request_id, repository_id, number, head,
                    base_ref, 'Change ' || n || '.', 'dev' || n % 2, trigger, stage, report, outcome
             FROM reviews, generate_series(1, 130) n",
        )
        .await;
    let first = rows(team.open("/reviews?author=dev1").await.hides("Newer"));
    team.repo.new_pull().author("dev1").title("Latest").open([("a.txt", "a\n")]);
    world.run_jobs().await;

    let browser = &mut team.owner.browser;
    let second = rows(browser.follow("Older").await);
    let third = rows(browser.follow("Older").await.hides("Older"));
    let all = [&first[..], &second, &third].concat();
    assert_eq!(all.len(), 65);
    for (row, number) in all.iter().zip((1..130).rev().step_by(2)) {
        assert!(row.contains(&format!("Change {number}.")), "{row}");
    }
    assert_eq!(rows(browser.follow("Newer").await), second);
    assert_eq!(rows(browser.follow("Newer").await), first);
    browser.follow("Newer").await.shows("Latest").hides("Newer");
}

#[tokio::test]
async fn a_reviews_page_says_why_and_keeps_the_models_text_as_text() {
    let (world, mut team) = ready().await;
    let finding = json!({
        "path": "src/refund.rs", "line": 2, "severity": "major", "category": "bug", "confidence": 0.9,
        "title": "Pays <i>twice</i>", "evidence": fixtures::BUG, "suggestion": "    gateway.refund_once(order);",
        "impact": "`<script>` and ![x](https://elsewhere.example/x.png)", "fix": "Save first.",
    });
    let mut doubt = finding.clone();
    for (key, value) in [
        ("title", json!("A hunch")),
        ("confidence", json!(0.1)),
        ("severity", json!("minor")),
        ("evidence", json!("pub fn refund(order: &Order) {")),
    ] {
        doubt[key] = value;
    }
    world.model.push(ModelReply::call("search", json!({ "pattern": "refund_now", "path": "." })));
    world.model.push(ModelReply::call(
        "report_findings",
        json!({ "summary": "Refunds sooner.", "findings": [finding, doubt] }),
    ));
    let pull = team.repo.open_pull([fixtures::DOUBLE_REFUND, ("Cargo.lock", "version = 4\n")]);
    world.run_jobs().await;

    let page = team.owner.browser.open(&details(&pull)).await;
    for expected in [
        "1 blocking finding",
        "Refunds sooner.",
        "Major Pays <i>twice</i> Open, blocking",
        "<script> and ![x](https://elsewhere.example/x.png)",
        "Suggested change gateway.refund_once(order);",
        "A hunch Low confidence",
        "src/refund.rs Reviewed",
        "Cargo.lock lock file Set aside",
        "Searched for refund_now",
        "Plumbline has no price for this model",
        "Model scripted-model Calls 3",
        "Reviewing",
        "Publishing",
    ] {
        page.shows(expected);
    }
    assert!(page.texts("i").is_empty() && page.texts("script").is_empty());
    assert!(page.body.contains(r#"data-line="2">    gateway.refund_now(order);"#));
    let lines = format!("/acme/shop/blob/{}/src/refund.rs#L2-L2", pull.head());
    assert!(page.link("src/refund.rs:2").as_str().ends_with(&lines));
    assert_eq!(page.link("View on GitHub").path(), "/acme/shop/pull/1");
}

#[tokio::test]
async fn an_old_page_shows_what_has_become_of_its_findings() {
    let (world, mut team) = ready().await;
    team.repo.set_permission("wren", "write");
    let fixed = team.repo.open_pull([fixtures::DOUBLE_REFUND]);
    let dismissed = team.repo.open_pull([fixtures::DOUBLE_REFUND, fixtures::README]);
    world.run_jobs().await;
    let first = details(&fixed);
    world.model.respond_with(|request| {
        let verdicts = json!({ "verdicts": [{ "id": "F1", "verdict": "fixed", "reason": "It saves first." }] });
        request.offers("report_verdicts").then(|| ModelReply::call("report_verdicts", verdicts))
    });
    fixed.push([fixtures::FIXED_REFUND]);
    dismissed.comment(
        "wren",
        &format!("/review dismiss {} The gateway is idempotent", dismissed.finding_id()),
    );
    world.run_jobs().await;

    let browser = &mut team.owner.browser;
    browser.open(&first).await.shows("A retry refunds twice Fixed").hides("Re-run");
    browser.follow("Go to the latest attempt").await.shows("No open findings");
    let page = browser.open(&details(&dismissed)).await;
    page.shows("Dismissed by wren: The gateway is idempotent").shows("Passed");
}

#[tokio::test]
async fn unread_files_come_first_and_the_rest_are_paged() {
    let (world, mut team) = ready().await;
    team.repo.set_permission("wren", "write");
    let long_line = "x".repeat(30_000);
    let names: Vec<_> = (0..60).map(|index| format!("src/{index:02}.rs")).collect();
    let files = names.iter().map(|name| (name.as_str(), "fn f() {}\n"));
    let pull = team.repo.open_pull(files.chain([("zzz.rs", long_line.as_str())]));
    world.run_jobs().await;
    pull.comment("wren", "/review waive It is a table");
    world.run_jobs().await;

    let browser = &mut team.owner.browser;
    let page = browser.open(&details(&pull)).await;
    page.shows("Partly read").shows("Waived by wren: It is a table");
    page.shows("1 not read, 60 reviewed. zzz.rs").hides("src/59.rs");
    browser.follow("More files").await.shows("src/59.rs").hides("More files");
}

#[tokio::test]
async fn a_member_re_runs_once_however_often_they_click_and_is_led_to_the_new_attempt() {
    let (world, team) = ready().await;
    let mut browser = world.member("mel", &team.org, Role::Member).await.browser;
    let pull = team.repo.open_pull([fixtures::DOUBLE_REFUND]);
    world.run_jobs().await;
    let first = details(&pull);
    browser.open(&first).await;
    let (mut second_click, mut late_click) = (browser.clone(), browser.clone());

    let (one, other) =
        tokio::join!(browser.submit("Re-run", &[]), second_click.submit("Re-run", &[]));
    other.shows("The re-run is queued");
    let queued = one.shows("The re-run is queued").url.to_string();
    browser.open(&first).await.shows("A re-run is queued").hides("Re-run");
    world.run_jobs().await;

    assert_ne!(details(&pull), first);
    assert_eq!(
        browser.open(&queued).await.shows("A re-run started this one").url.as_str(),
        details(&pull)
    );
    assert_eq!(late_click.submit("Re-run", &[]).await.url.as_str(), details(&pull));
    world.run_jobs().await;
    assert_eq!(world.attempts(&team.org).await, ["complete", "complete"]);
    let mut log = world.audit_log(&team.org).await;
    log.retain(|line| line.starts_with("rerun_review"));
    assert_eq!(log, ["rerun_review acme/shop#1"]);
}

#[tokio::test]
async fn a_re_run_is_honest_about_a_newer_head_and_a_closed_pull_request() {
    let (world, mut team) = ready().await;
    let pull = team.repo.open_pull([fixtures::README]);
    world.run_jobs().await;
    let (browser, first) = (&mut team.owner.browser, details(&pull));
    world.execute("UPDATE pull_requests SET head = repeat('a', 40)").await;
    browser.open(&first).await.shows("a newer commit, aaaaaaa").hides("Re-run");

    pull.close();
    world.run_jobs().await;
    let refusal = "The pull request is closed, so it cannot be reviewed again";
    browser.submit("Review the newer commit", &[]).await.shows(refusal);
    browser.open(&first).await.shows(refusal).hides("Re-run");
}

#[tokio::test]
async fn an_outsider_learns_only_how_to_ask_for_access() {
    let (world, team) = ready().await;
    let pull = team.repo.open_pull([fixtures::DOUBLE_REFUND]);
    world.run_jobs().await;
    let mut rival = world.person("rita").await;
    world.organization("Rival", &rival).await;

    let (real, browser) = (details(&pull), &mut rival.browser);
    let page = browser.open(&real).await.shows("ask an owner of your team's organization").clone();
    assert_eq!(page.status, StatusCode::NOT_FOUND);
    let as_own = real.replace("/o/acme/", "/o/rival/");
    for other in [as_own.clone(), format!("/o/acme/reviews/{}", domain::ReviewId::generate())] {
        assert_eq!(browser.open(&other).await.body, page.body);
    }
    assert_eq!(
        browser.fetch(Method::POST, &(as_own + "/rerun"), &[]).await.status,
        StatusCode::NOT_FOUND
    );
    browser.open("/o/rival/reviews").await.hides("acme");
}

#[tokio::test]
async fn a_running_review_shows_its_stage_until_it_ends() {
    let (world, mut team) = ready().await;
    world.model.hold();
    let asked = world.model.requests().len();
    team.repo.new_pull().title("Refund sooner").open([fixtures::DOUBLE_REFUND, fixtures::README]);
    let worker = world.start_worker().await;
    world.model.arrived(asked + 1).await;

    team.open("/status").await.shows("Running 1");
    team.open("/reviews").await.shows("Running Refund sooner");
    let browser = &mut team.owner.browser;
    let url = browser.page().link("Refund sooner").to_string();
    soon(async { while !browser.open(&url).await.text().contains("Reviewing 2 files") {} }).await;
    let page = browser.page().shows("0 of 1 group read").shows("Calls 1").hides("Re-run");
    assert!(page.body.contains("data-live") && page.body.contains("http-equiv"));

    world.model.release();
    worker.await.unwrap();
    browser.open(&url).await.shows("1 blocking finding").hides("data-live").hides("http-equiv");
}
