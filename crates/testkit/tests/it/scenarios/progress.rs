use std::time::Duration;

use testkit::{FakePull, ModelReply};

use crate::world::fixtures::*;
use crate::world::{Seen, World};

const AT_ONCE: Duration = Duration::from_millis(20);

async fn until_summary_says(world: &World, pr: &FakePull, words: &str) -> String {
    let look = || pr.bot_comments().pop().map(|it| it.body).filter(|body| body.contains(words));
    world.github.until(look).await
}

#[tokio::test]
async fn a_slow_review_says_what_it_is_doing_above_the_last_result_and_leaves_no_trace() {
    let world = World::showing_progress("", AT_ONCE).await;
    let pr = world.open_buggy();
    let worker = world.start_held_review().await;
    until_summary_says(&world, &pr, "> **Reading 1 file** · Commit").await;
    assert_eq!((&*pr.check().unwrap().title, &*pr.conclusion()), ("Reading 1 file", "in_progress"));
    world.model.release();
    worker.await.unwrap();
    let result = pr.summary();
    assert!(result.contains(TITLE) && !result.contains("Reading"), "{result}");

    pr.push([README]);
    world.model.hold();
    let worker = world.start_worker().await;
    let running = until_summary_says(&world, &pr, "> **Reading").await;
    assert!(running.ends_with(result.split_once('\n').unwrap().1), "{running}");
    pr.close();
    world.deliver().await;
    worker.await.unwrap();
    assert_eq!((pr.summary(), &*pr.conclusion()), (result, "cancelled"));
}

#[tokio::test]
async fn an_update_that_hangs_neither_delays_the_result_nor_lands_on_top_of_it() {
    let world = World::showing_progress("", AT_ONCE).await;
    let pr = world.open_buggy();
    let update = world.github.hold("PATCH .*/check-runs/");
    let worker = world.start_held_review().await;
    update.arrived().await;
    world.model.release();
    world
        .github
        .until(|| (pr.conclusion() == "failure" && pr.findings() == [FINDING]).then_some(()))
        .await;

    update.release();
    worker.await.unwrap();
    assert_eq!((&*pr.check().unwrap().title, pr.reviews().len()), ("1 blocking finding", 1));
    assert!(pr.summary().contains(TITLE) && !pr.summary().contains("progress"), "{}", pr.summary());
}

#[tokio::test]
async fn a_review_that_waits_out_an_outage_says_so_in_its_check() {
    let world = World::start().await;
    world.model.respond_with(|_| Some(ModelReply::error(503, "overloaded", "Try later.")));
    let pr = world.open_clean();
    world.run_jobs().await;
    let check = pr.check().unwrap();
    assert_eq!((&*check.title, &*check.status), ("Waiting to try again", "in_progress"));
    assert!(check.summary.contains("503"), "{}", check.summary);
}
