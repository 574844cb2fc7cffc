use chrono::TimeDelta;
use testkit::{FakeGithub, ModelReply};

use crate::world::fixtures::*;
use crate::world::{Seen, World};

const WRITER: &str = FakeGithub::MEMBER;

#[tokio::test]
async fn with_the_automatic_trigger_off_only_an_exact_command_from_a_writer_starts_a_run() {
    let world = World::with("automatic_trigger = false").await;
    let pr = world.open_clean();
    world.repo.set_permission("reader", "read");
    world.repo.set_permission("triager", "triage");
    let ignored = [
        ("reader", "/review"),
        ("triager", "/review"),
        ("stranger", "/review"),
        ("other[bot]", "/review"),
        (WRITER, "> /review"),
        (WRITER, "`/review`"),
    ];
    let ignored = ignored.map(|(who, text)| pr.comment(who, text));
    world.run_jobs().await;
    assert_eq!((pr.conclusion(), world.readings(), pr.bot_comments().len()), ("none".into(), 0, 0));
    assert!(ignored.iter().all(|comment| pr.reactions(*comment).is_empty()));

    for (runs, role) in (1..).zip(["write", "maintain", "admin"]) {
        world.repo.set_permission("someone", role);
        let comment = pr.comment("someone", "/review \r\n");
        world.run_jobs().await;
        assert_eq!(
            (world.readings(), pr.reactions(comment)),
            (runs, vec!["eyes".into()]),
            "{role}"
        );
    }
}

#[tokio::test]
async fn the_rerun_buttons_review_afresh_for_writers() {
    let world = World::start().await;
    let pr = world.open_clean();
    world.run_jobs().await;
    pr.rerun_check("stranger");
    world.run_jobs().await;
    assert_eq!(world.readings(), 1);

    pr.rerun_check(WRITER);
    world.run_jobs().await;
    pr.rerun_suite(WRITER);
    world.run_jobs().await;
    assert_eq!((world.readings(), pr.checks().len(), &*pr.conclusion()), (3, 3, "success"));
}

#[tokio::test]
async fn an_allowed_bot_that_answers_every_review_is_stopped_by_the_hourly_cap() {
    let world = World::with("allowed_bots = ['Helper[bot]']").await;
    let pr = world.open_clean();
    for _ in 0..31 {
        pr.comment("helper[bot]", "/review");
        world.run_jobs().await;
    }
    assert_eq!((world.readings(), &*pr.conclusion()), (30, "action_required"));
    assert_eq!(world.audit().await.pop().unwrap(), "skipped:too_many_runs");
}

#[tokio::test]
async fn a_dismissal_clears_the_check_with_no_model_call_and_outlives_a_push() {
    let world = World::start().await;
    let pr = world.open_buggy();
    world.run_jobs().await;
    let calls = world.model.requests().len();
    pr.comment("stranger", &format!("/review dismiss {} it is fine", pr.finding_id()));
    world.run_jobs().await;
    assert_eq!(pr.conclusion(), "failure");

    pr.comment(WRITER, &format!("/review dismiss {} the gateway is idempotent", pr.finding_id()));
    world.run_jobs().await;
    assert_eq!((&*pr.conclusion(), world.model.requests().len()), ("success", calls));
    assert!(pr.summary().contains("by `ada`: the gateway is idempotent"), "{}", pr.summary());

    pr.push([README]);
    world.run_jobs().await;
    assert_eq!((&*pr.conclusion(), pr.findings().len()), ("success", 1));
}

#[tokio::test]
async fn in_its_own_thread_a_dismissal_needs_no_id() {
    let world = World::start().await;
    let pr = world.open_buggy();
    world.run_jobs().await;
    let ours = pr.threads().remove(0).first;
    let forged = pr.comment_on_line("mallory", "src/refund.rs", 2, &ours.body);
    pr.reply(forged, WRITER, "/review dismiss not this one");
    world.run_jobs().await;
    assert_eq!(pr.conclusion(), "failure");
    assert!(pr.threads()[1].replies[1].body.contains("which finding"));

    pr.reply(ours.id, WRITER, "/review dismiss the gateway is idempotent");
    world.run_jobs().await;
    assert_eq!(pr.conclusion(), "success");
}

#[tokio::test]
async fn a_command_that_cannot_be_carried_out_says_why() {
    let world = World::start().await;
    let pr = world.open_buggy();
    world.run_jobs().await;
    for (command, answer) in [
        (format!("/review dismiss {}", pr.finding_id()), "give a reason"),
        ("/review dismiss 00000000 wrong id".into(), "which finding"),
        ("/review waive".into(), "give a reason"),
        ("/review waive in a hurry".into(), "nothing to waive"),
    ] {
        pr.comment(WRITER, &command);
        world.run_jobs().await;
        assert!(pr.last_reply().contains(answer), "{command}: {}", pr.last_reply());
        assert_eq!(pr.conclusion(), "failure");
    }
}

#[tokio::test]
async fn a_waiver_covers_one_head_and_never_an_open_finding() {
    let world = World::start().await;
    let pr = world.open_buggy();
    world.run_jobs().await;
    world.model.respond_with(|_| Some(ModelReply::text("Ready when you are.")));
    pr.push([README]);
    world.run_jobs().await;
    pr.comment(WRITER, "/review waive the model is unwell");
    world.run_jobs().await;
    assert_eq!(pr.conclusion(), "failure");

    pr.comment(WRITER, &format!("/review dismiss {} known", pr.finding_id()));
    world.run_jobs().await;
    assert_eq!(pr.conclusion(), "neutral");
    assert!(pr.check().unwrap().summary.contains("Waived by `ada`: the model is unwell"));

    pr.push([("README.md", "Again.\n")]);
    world.run_jobs().await;
    assert_eq!(pr.conclusion(), "failure");
}

#[tokio::test]
async fn a_command_on_a_fork_covers_that_one_head() {
    let world = World::with("forks = 'on_command'").await;
    let pr = world.repo.new_pull().fork().author("outsider").open([README]);
    world.run_jobs().await;
    pr.rerun_check(WRITER);
    world.run_jobs().await;
    assert_eq!((&*pr.conclusion(), world.readings()), ("action_required", 0));

    pr.comment(WRITER, "/review");
    world.run_jobs().await;
    assert_eq!(pr.conclusion(), "success");
    pr.push([DOUBLE_REFUND]);
    world.run_jobs().await;
    assert_eq!((&*pr.conclusion(), world.readings()), ("action_required", 1));
}

#[tokio::test]
async fn a_push_slipped_in_behind_a_command_is_not_covered_by_it() {
    for command in ["/review", "/review waive looked at it myself"] {
        let world = World::with("forks = 'on_command'").await;
        let pr = world.repo.new_pull().fork().author("outsider").open([README]);
        world.run_jobs().await;
        pr.comment(WRITER, command);
        world.github.set_clock_skew(TimeDelta::seconds(2));
        pr.push([DOUBLE_REFUND]);
        world.run_jobs().await;

        assert_eq!((&*pr.conclusion(), world.readings()), ("action_required", 0), "{command}");
        assert!(pr.last_reply().contains("A new commit arrived"));
    }
}
