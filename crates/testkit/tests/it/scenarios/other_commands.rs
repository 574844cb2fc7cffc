use serde_json::json;
use testkit::{FakeGithub, ModelReply};

use super::report_with;
use crate::world::fixtures::*;
use crate::world::{ACME_SECRET, Seen, WEBHOOKS, World};

const WRITER: &str = FakeGithub::MEMBER;

#[tokio::test]
async fn a_paused_pull_request_blocks_unread_until_the_last_word_is_resume() {
    let world = World::start().await;
    let pr = world.open_clean();
    world.run_jobs().await;
    pr.comment(WRITER, "@acme-review pause");
    pr.push([FIXED_REFUND]);
    world.run_jobs().await;
    assert_eq!((&*pr.conclusion(), world.readings()), ("action_required", 1));
    assert!(pr.check().unwrap().summary.contains("`/review resume`"));

    pr.comment(WRITER, "/review");
    world.run_jobs().await;
    assert_eq!((&*pr.conclusion(), world.readings()), ("success", 2));
    pr.push([DOUBLE_REFUND]);
    world.run_jobs().await;
    assert_eq!((&*pr.conclusion(), world.readings()), ("action_required", 2));

    pr.comment(WRITER, "/review pause");
    let overtaken = world.github.take_webhooks().remove(0);
    pr.comment(WRITER, "/review resume");
    world.run_jobs().await;
    assert_eq!((&*pr.conclusion(), world.readings()), ("success", 3));
    world.send(overtaken.request(WEBHOOKS, ACME_SECRET)).await;
    pr.push([("src/new.rs", "fn new() {}\n")]);
    world.run_jobs().await;
    assert_eq!((&*pr.conclusion(), world.readings()), ("success", 4));
}

#[tokio::test]
async fn a_description_fills_a_blank_and_never_replaces_a_persons_words() {
    let world = World::with("describe = true").await;
    let describes = |text: &'static str| {
        let reply = ModelReply::call("report_description", json!({ "description": text }));
        world.model.respond_with(move |request| {
            request.offers("report_description").then(|| reply.clone())
        });
    };
    describes("Says how long refunds take. Fixes #7, closes GH-8.");
    let (pr, written) =
        (world.open_clean(), world.repo.new_pull().body("Mine.").open([FIXED_REFUND]));
    world.run_jobs().await;
    let first = pr.description();
    assert!(
        first.contains("Says how long") && !first.contains("#7") && !first.contains("GH-8"),
        "{first}"
    );
    assert_eq!((&*written.description(), world.asked("report_description").len()), ("Mine.", 1));

    describes("Also changes refunds.");
    pr.push([FIXED_REFUND]);
    world.run_jobs().await;
    assert_eq!(pr.description(), first);
    assert!(!world.asked("report_findings").pop().unwrap().prompt().contains("Says how long"));

    // A person adds to ours while the model writes the next.
    world.model.hold();
    pr.comment(WRITER, "/review describe");
    let (calls, worker) = (world.model.requests().len(), world.start_worker().await);
    world.model.arrived(calls + 1).await;
    pr.edit_description(&format!("{first}\nAnd mine."));
    world.model.release();
    worker.await.unwrap();
    assert!(
        pr.description().ends_with("And mine.")
            && pr.last_reply().contains("Also changes refunds.")
    );

    pr.edit_description(&first.replace('\n', "\r\n"));
    pr.comment(WRITER, "/review describe");
    world.run_jobs().await;
    assert!(pr.description().contains("Also changes refunds."));
}

#[tokio::test]
async fn a_fix_goes_on_a_branch_of_its_own_with_a_token_of_its_own() {
    let world = World::with("forks = 'on_command'").await;
    let workflow = (".github/workflows/ci.yml", "run: make\n");
    let finding = |path, evidence, suggestion| json!({ "path": path, "evidence": evidence, "title": TITLE, "suggestion": suggestion });
    let report = report_with(vec![
        finding("src/refund.rs", BUG, "gateway.refund_once(order);"),
        finding(workflow.0, "run: make", "run: make test"),
    ]);
    world
        .model
        .respond_with(move |request| request.offers("report_findings").then(|| report.clone()));
    let saved_on_windows = DOUBLE_REFUND.1.replace('\n', "\r\n");
    let edits = [("src/refund.rs", &*saved_on_windows), workflow];
    let (pr, fork) =
        (world.repo.open_pull(edits), world.repo.new_pull().fork().author("outsider").open(edits));
    world.run_jobs().await;
    let (head, fix) = (pr.head(), async |pr: &testkit::FakePull| {
        pr.comment(WRITER, "/review fix");
        world.run_jobs().await;
        pr.last_reply()
    });

    assert!(fix(&pr).await.contains("is off for this repository"));
    world.repo.commit("main", [(".plumbline.toml", "fix = true")]);
    assert!(fix(&pr).await.contains("write access to contents"));
    world.repo.installation().grant_write("contents");
    fork.comment(WRITER, "/review");
    world.run_jobs().await;
    assert!(fix(&fork).await.contains("no branch from a fork"));
    assert_eq!(world.repo.branches(), ["main"]);

    let reply = fix(&pr).await;
    let [_, branch] = &world.repo.branches()[..] else { panic!("{reply}") };
    assert!(
        branch.starts_with("plumbline/") && reply.contains(&format!("/compare/{head}...{branch})")),
        "{reply}"
    );
    let diff = world.repo.diff(&head, &world.repo.tip(branch));
    assert!(
        diff.ends_with("-    gateway.refund_now(order);\r\n+    gateway.refund_once(order);\r"),
        "{diff}"
    );
    assert_eq!((diff.matches("\n@@").count(), pr.head()), (1, head));
    assert!(fix(&pr).await.contains(branch) && world.repo.branches().len() == 2);

    let mut minted = world.github.requests("access_tokens");
    minted.retain(|one| one.status == 201 && one.request["permissions"]["contents"] == "write");
    let revoked = world.github.requests("DELETE /installation/token");
    assert_eq!(
        (minted.len(), Vec::from_iter(revoked.iter().map(|one| one.status))),
        (2, vec![204, 204])
    );
}
