//! Random histories through the whole daemon, whose worker is killed at random points.

use std::collections::{BTreeMap, BTreeSet};

use testkit::history::{self, History, Step};

use crate::world::{Seen, World};

const STEPS: usize = 6;
/// A worker is killed just before one of these is done, or just after.
const CALLS: [&str; 6] = [
    "GET .*/pulls/\\d+$",
    "POST .*/check-runs$",
    "POST .*/reviews$",
    "POST .*/reviews$",
    "(POST|PATCH) .*/issues/",
    "PATCH .*/check-runs/",
];

#[tokio::test]
async fn through_crashes_no_finding_is_posted_twice_and_none_is_lost() {
    let world = World::start().await;
    world.model.respond_with(history::review);
    let seeds = std::env::var("SEEDS").map_or(3, |seeds| seeds.parse().expect("a number"));
    let mut kills = 0;
    for seed in 0..seeds {
        kills += live_through(&world, seed).await;
    }
    assert!(kills >= seeds, "too few workers were killed to show anything");
}

/// Returns how many workers were killed.
async fn live_through(world: &World, seed: u64) -> u64 {
    let mut history = History::new(seed);
    let repo = world.github.create_repo(&format!("acme/shop{seed}"), history.base());
    let pr = repo.open_pull(history::edits(&history.base(), &history.head()));
    // How often each fault has come into the change, and so may be posted.
    let (mut arrivals, mut present) = (BTreeMap::<String, usize>::new(), BTreeSet::new());
    let mut kills = 0;
    for index in 0..=STEPS {
        let (base, head) = (history.base(), history.head());
        match (index > 0).then(|| history.step()) {
            None => {}
            Some(Step::Squash | Step::Rebase) => {
                let tip = repo.commit("main", history::edits(&base, &history.base()));
                pr.force_push(
                    &repo.commit_on(&tip, history::edits(&history.base(), &history.head())),
                );
            }
            Some(_) => drop(pr.push(history::edits(&head, &history.head()))),
        }
        let faults = history.faults();
        faults.difference(&present).for_each(|new| *arrivals.entry(new.clone()).or_default() += 1);
        present = faults;

        kills +=
            u64::from(kill_at(world, history.pick(&CALLS), history.pick(&[false, true])).await);
        // Or else the next push lands before any worker has picked up the pieces.
        if index == STEPS || history.pick(&[false, true]) {
            world.run_later().await;
            let (posted, place) = (pr.findings(), format!("seed {seed}, head {index}"));
            for (fault, arrivals) in &arrivals {
                let times = posted.iter().filter(|it| it.ends_with(&format!(" {fault}"))).count();
                let least = usize::from(present.contains(fault));
                assert!((least..=*arrivals).contains(&times), "{place}: {fault} in {posted:#?}");
            }
            assert_eq!(pr.conclusion() == "failure", !present.is_empty(), "{place}");
        }
    }
    kills
}

/// Returns whether the worker came to that call.
async fn kill_at(world: &World, call: &str, after: bool) -> bool {
    world.later().await;
    let hold = if after { world.github.hold_reply(call) } else { world.github.hold(call) };
    let mut worker = world.start_worker().await;
    tokio::select! {
        done = &mut worker => return done.map(|()| false).unwrap(),
        () = hold.arrived() => worker.abort(),
    }
    worker.await.is_err()
}
