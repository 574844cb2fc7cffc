use testkit::FakeGithub;

use super::report;
use crate::world::fixtures::*;
use crate::world::{Seen, World};

#[tokio::test]
async fn later_pushes_repeat_neither_a_finding_nor_the_summary() {
    let world = World::start().await;
    let pr = world.open_buggy();
    world.run_jobs().await;
    for number in 0..5 {
        pr.push([("README.md", format!("Draft {number}.\n"))]);
        world.run_jobs().await;
        assert_eq!(pr.conclusion(), "failure");
    }

    assert_eq!((pr.findings(), pr.reviews().len()), (vec![FINDING.into()], 1));
    let summary = pr.summary();
    assert!(
        summary.contains(pr.head().short()) && summary.contains("0 new, 1 still open"),
        "{summary}"
    );
}

#[tokio::test]
async fn a_finding_blocks_even_when_the_next_reading_misses_or_rewords_it() {
    let world = World::start().await;
    let pr = world.open_buggy();
    world.run_jobs().await;
    for (number, reply) in
        [report(&[]), report(&[("src/refund.rs", BUG, "Other words")])].into_iter().enumerate()
    {
        world.model.push(reply);
        pr.push([("README.md", format!("Draft {number}.\n"))]);
        world.run_jobs().await;
        assert_eq!((pr.findings(), &*pr.conclusion()), (vec![FINDING.into()], "failure"));
    }
}

#[tokio::test]
async fn a_fix_turns_the_check_green() {
    let world = World::start().await;
    let pr = world.open_buggy();
    world.run_jobs().await;
    world.model.push(report(&[]));
    pr.push([FIXED_REFUND]);
    world.run_jobs().await;

    assert_eq!(pr.conclusion(), "success");
    assert!(pr.summary().contains("0 new, 0 still open, 1 fixed"), "{}", pr.summary());
}

#[tokio::test]
async fn the_diff_starts_at_the_merge_base_when_the_base_has_moved_on() {
    let world = World::start().await;
    let pr = world.open_clean();
    world.repo.commit("main", [("src/later.rs", "only_on_main();\n")]);
    world.run_jobs().await;

    let prompt = world.model.requests()[0].prompt();
    assert!(prompt.contains("Refunds take a day") && !prompt.contains("later.rs"), "{prompt}");
    assert_eq!(pr.conclusion(), "success");
}

#[tokio::test]
async fn a_new_base_is_reviewed_and_a_new_title_is_not() {
    let world = World::start().await;
    let old = world.repo.tip("main");
    world.repo.set_branch("release", &old);
    world.repo.commit("main", [("src/later.rs", "only_on_main();\n")]);
    let pr = world.open_clean();
    world.run_jobs().await;
    pr.edit_title("Another title");
    world.run_jobs().await;
    assert_eq!(world.audit().await, ["complete"]);

    pr.change_base("release");
    world.run_jobs().await;
    assert_eq!(world.audit().await, ["complete", "complete"]);
    assert!(world.model.requests()[1].prompt().contains("only_on_main"));
}

#[tokio::test]
async fn a_pull_request_pushed_to_while_closed_is_reviewed_when_reopened() {
    let world = World::start().await;
    let pr = world.open_clean();
    pr.close();
    world.run_jobs().await;
    assert_eq!((pr.conclusion(), world.readings()), ("none".into(), 0));

    pr.reopen();
    world.run_jobs().await;
    assert_eq!(pr.conclusion(), "success");
}

#[tokio::test]
async fn a_deleted_summary_is_made_again() {
    let world = World::start().await;
    let pr = world.open_buggy();
    world.run_jobs().await;
    let paid = world.model.requests().len();
    pr.delete_comment(pr.bot_comments()[0].id);
    world.run_jobs().await;
    assert!(pr.summary().contains(TITLE));
    assert_eq!(world.model.requests().len(), paid);

    // With no webhook, the next review notices.
    pr.delete_comment(pr.bot_comments()[0].id);
    world.github.take_webhooks();
    pr.comment(FakeGithub::MEMBER, "/review");
    world.run_jobs().await;
    assert!(pr.summary().contains(TITLE));
}

#[tokio::test]
async fn a_renamed_repository_keeps_its_findings() {
    let world = World::start().await;
    let pr = world.open_buggy();
    world.run_jobs().await;
    world.repo.rename("store");
    pr.push([README]);
    world.run_jobs().await;
    assert_eq!((pr.findings(), &*pr.conclusion()), (vec![FINDING.into()], "failure"));
}

#[tokio::test]
async fn quoted_code_with_a_nul_in_it_is_saved_and_posted() {
    let world = World::start().await;
    let pr = world.repo.open_pull([("a.js", "const end = \"\0\";\nuse(end);\n")]);
    world.model.push(report(&[("a.js", "const end = \"\0\";", "A NUL \0 ends it early")]));
    world.run_jobs().await;
    assert!(pr.reviews()[0].body.contains("ends it early"));
    assert_eq!(pr.conclusion(), "failure");
}
