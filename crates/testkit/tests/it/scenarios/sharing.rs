//! What tenants and workers share: a worker's slots, and an installation's allowance on GitHub.

use testkit::{FakePull, Fault};

use crate::world::fixtures::*;
use crate::world::{Seen, World};

const CREATIONS: &str = "POST .*/(check-runs|reviews|comments)$";

#[tokio::test]
async fn a_tenant_is_reviewed_while_anothers_backlog_waits_for_a_stalled_repository() {
    let world = World::with("[worker]\nconcurrency = 8").await;
    let backlog: Vec<_> = (0..9).map(|_| world.open_clean()).collect();
    let stall = world.github.hold("acme/shop.git");
    let worker = world.start_worker().await;
    stall.arrived().await;

    let other = world.github.create_repo("globex/site", SHOP).open_pull([README]);
    world.deliver().await;
    world.github.until(|| (other.conclusion() == "success").then_some(())).await;
    assert!(backlog.iter().all(|pr| pr.conclusion() == "none"));

    stall.release();
    worker.await.unwrap();
    assert!(backlog.iter().all(|pr| pr.conclusion() == "success"));
}

/// Each round is worked by a new process, which knows only what is in the database.
async fn work_on_a_new_paced_worker(world: &World) {
    world.deliver().await;
    let paced = ("creations_per_minute = 0", "creations_per_minute = 80");
    let daemon = world.daemon_with("paced", paced).await;
    assert_eq!(daemon.worker.queue().drain().await.unwrap(), [""; 0]);
}

/// Each one's check, and how many reviews and comments it has.
fn shown(prs: &[FakePull]) -> Vec<(String, usize)> {
    prs.iter().map(|pr| (pr.conclusion(), pr.reviews().len() + pr.bot_comments().len())).collect()
}

#[tokio::test]
async fn when_the_hours_writes_run_out_outcomes_wait_checks_first_and_none_is_paid_for_again() {
    let world = World::start().await;
    world.open_clean();
    work_on_a_new_paced_worker(&world).await;
    world.sql("UPDATE allowances SET turns = array_fill(now() - interval '9 min', '{499}')").await;
    let state = |check: &str, posts| (check.to_owned(), posts);

    let mut prs = vec![world.open_buggy()];
    work_on_a_new_paced_worker(&world).await;
    prs.push(world.repo.open_pull([DOUBLE_REFUND]));
    work_on_a_new_paced_worker(&world).await;
    assert_eq!(shown(&prs), [state("failure", 0), state("none", 0)]);
    let (paid, sent) = (world.model.requests().len(), world.github.requests(CREATIONS).len());
    assert_eq!(sent, 3, "two for the first pull request, and the hour's last");

    world.sql("UPDATE allowances SET turns = turns[21:]").await;
    world.later().await;
    work_on_a_new_paced_worker(&world).await;
    assert_eq!(shown(&prs), [state("failure", 0), state("failure", 0)]);

    world.sql("UPDATE allowances SET turns = '{}'").await;
    world.later().await;
    work_on_a_new_paced_worker(&world).await;
    assert_eq!(shown(&prs), [state("failure", 2), state("failure", 2)]);
    assert_eq!(world.audit().await, ["complete"; 3]);
    assert_eq!(world.model.requests().len(), paid);
}

#[tokio::test]
async fn a_limit_that_github_tells_one_worker_of_stops_the_others() {
    let world = World::start().await;
    world.github.fail(CREATIONS, Fault::rate_limit(900).always());
    for _ in 0..2 {
        world.open_clean();
        work_on_a_new_paced_worker(&world).await;
    }
    assert_eq!(world.github.requests(CREATIONS).len(), 1);
}
