//! A workspace that GitHub cannot reach.

use testkit::{FakeGithub, Fault};

use super::{Hosted, Team};
use crate::world::Seen;
use crate::world::fixtures::*;

async fn laptop() -> (Hosted, Team) {
    let world = Hosted::without_app(Hosted::LAPTOP_URL, "").await;
    world.operator_with_app().await;
    let team = world.acme().await;
    assert_eq!(world.github.registration().hook_url, None);
    (world, team)
}

/// The seconds between scheduling the next poll and its start.
async fn schedule(world: &Hosted) -> Vec<String> {
    let jobs = "SELECT round(extract(epoch FROM run_at - updated_at) / 5) * 5 || ' s'
                FROM graphile_worker._private_jobs WHERE key LIKE 'reconcile:%'";
    world.query(jobs).await
}

#[tokio::test]
async fn pushes_commands_and_new_repositories_are_found_and_a_quiet_poll_is_free() {
    let (world, mut team) = laptop().await;
    let pull = team.repo.open_pull([README]);
    world.github.create_repo("acme/api", SHOP);
    world.run_later().await;
    assert_eq!((&*pull.conclusion(), team.repositories().await.len()), ("neutral", 2));
    pull.comment(FakeGithub::MEMBER, "/review");
    world.run_later().await;
    assert_eq!(world.attempts(&team.org).await.len(), 2);

    world.run_later().await;
    let before = world.github.requests("").len();
    world.run_later().await;
    let statuses: Vec<_> =
        world.github.requests("")[before..].iter().map(|one| one.status).collect();
    assert_eq!(statuses, [304; 7]);

    team.repo.installation().uninstall();
    world.run_later().await;
    team.open("/repositories").await.shows("Connect your repositories");
}

#[tokio::test]
async fn a_failing_poll_keeps_its_schedule_and_the_page_says_why() {
    let (world, mut team) = laptop().await;
    let pull = team.repo.open_pull([README]);
    world.github.fail("", Fault::status(502).always());
    for _ in 0..2 {
        world.run_later().await;
        assert_eq!(schedule(&world).await, ["15 s"]);
    }
    team.open("/repositories")
        .await
        .shows("Cannot be read GitHub is unavailable")
        .shows("acme/shop");

    world.github.recover();
    world.run_later().await;
    assert_eq!(pull.conclusion(), "neutral");
    team.open("/repositories").await.shows("acme Connected");
}

#[tokio::test]
async fn many_repositories_take_turns_and_none_is_polled_on_the_last_of_the_calls() {
    let (world, team) = laptop().await;
    team.repo.copy_as((1..30).map(|number| format!("service-{number}")));
    let polled = || world.github.requests("GET .*/pulls$").into_iter().map(|one| one.line);
    let before = polled().count();
    world.run_later().await;
    assert_eq!(polled().count() - before, 25);
    world.run_later().await;
    assert_eq!(polled().skip(before).collect::<std::collections::HashSet<_>>().len(), 30);

    world.github.set_calls_left(1000);
    world.run_later().await;
    assert_eq!(polled().count() - before, 50);
    world.github.set_calls_left(5000);
    world.run_later().await;
    assert_eq!(polled().count() - before, 75);
}
