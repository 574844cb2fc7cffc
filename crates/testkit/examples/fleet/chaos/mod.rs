//! People work on pull requests while things break, and then every result is checked.
//!
//! The seed fixes what people do and what breaks. What each fault happens to hit is a race.
//!
//! Invariant: the poll sees nothing here, so only an acknowledged webhook can lead to a result.

mod faults;
mod judge;
mod people;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use strum::VariantArray;
use testkit::{FakeGithub, Webhook};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::fleet::Fleet;
use faults::Fault;
use judge::Flaw;
use people::People;

const BETWEEN_EVENTS: Duration = Duration::from_millis(200);
const EVENTS_A_FAULT: usize = 3;
const THINKING: Duration = Duration::from_millis(400);
const LONGEST_RECOVERY: Duration = Duration::from_secs(600);

pub struct Scale {
    tenants: usize,
    events: usize,
    longest_stall: Duration,
    /// Leases and retries are not waited out: at the end all workers are killed and time moves on.
    skips_waits: bool,
}

impl Scale {
    /// A stall may outlast a call's deadline.
    pub const FULL: Self = Self {
        tenants: 20,
        events: 500,
        longest_stall: Duration::from_secs(25),
        skips_waits: false,
    };
    pub const SHORT: Self =
        Self { tenants: 4, events: 45, longest_stall: Duration::from_secs(3), skips_waits: true };
}

#[derive(Default)]
struct Tally {
    acknowledged: usize,
    refusals: usize,
    faults: BTreeMap<Fault, usize>,
}

pub async fn run(scale: Scale, seed: u64) -> anyhow::Result<()> {
    let began = Instant::now();
    let fleet = Arc::new(Fleet::start(3, 2, scale.tenants).await?);
    fleet.site.github.fail("GET .*/pulls$", testkit::Fault::status(404).always());
    fleet.model.think_for(THINKING);
    println!("Seed {seed}: 3 workers, 2 ingests, {} tenants", scale.tenants);

    let (mut people, mut tally) = (People::default(), Tally::default());
    storm(&fleet, &scale, &mut StdRng::seed_from_u64(seed), &mut people, &mut tally).await?;
    let calm = Instant::now();
    let is_settled = timeout(LONGEST_RECOVERY, settle(&fleet, &scale)).await.is_ok();

    let flaws = judge::judge(&fleet.site.github, &people.stories);
    report(&fleet, &tally, &people, &flaws).await;
    println!("{:.0?} in all, {:.0?} of it after the last fault", began.elapsed(), calm.elapsed());
    fleet.stop().await?;
    if is_settled && flaws.is_empty() && tally.acknowledged == scale.events {
        return Ok(());
    }
    let Some(Fleet { folder, .. }) = Arc::into_inner(fleet) else { bail!("the run failed") };
    let state = if is_settled { "the results are wrong" } else { "work is left undone" };
    bail!("{state}; the logs are in {}", folder.keep().display())
}

/// Returns when every webhook has been acknowledged and every fault is over.
async fn storm(
    fleet: &Arc<Fleet>,
    scale: &Scale,
    rng: &mut StdRng,
    people: &mut People,
    tally: &mut Tally,
) -> anyhow::Result<()> {
    let (mut deliveries, mut faults, mut deck) = (JoinSet::new(), JoinSet::new(), Vec::new());
    for event in 0..scale.events {
        if event % EVENTS_A_FAULT == 0 {
            // Dealt like cards, so that even a short run has each kind.
            if deck.is_empty() {
                deck = Fault::VARIANTS.to_vec();
                deck.shuffle(rng);
            }
            let fault = deck.remove(0);
            *tally.faults.entry(fault).or_default() += 1;
            faults.spawn(fault.strike(fleet.clone(), StdRng::from_rng(rng), scale.longest_stall));
        }
        people.act(fleet, rng);
        // How many webhooks our own posts have caused by now is a race, so they have their own dice.
        let mut dice = StdRng::from_rng(rng);
        for webhook in fleet.site.github.take_webhooks() {
            deliveries.spawn(deliver(fleet.clone(), webhook, StdRng::from_rng(&mut dice)));
        }
        sleep(BETWEEN_EVENTS).await;
    }
    faults.join_all().await.into_iter().collect::<anyhow::Result<()>>()?;
    let delivered = timeout(LONGEST_RECOVERY, deliveries.join_all()).await;
    ensure!(delivered.is_ok(), "a webhook was never acknowledged");
    for refusals in delivered?.into_iter().flatten() {
        tally.acknowledged += 1;
        tally.refusals += refusals;
    }
    Ok(())
}

/// Late, out of order and sometimes twice. One that is refused is sent again, as an operator would.
/// For a person's event, returns how often that was.
async fn deliver(fleet: Arc<Fleet>, webhook: Webhook, mut rng: StdRng) -> Option<usize> {
    let mut refusals = 0;
    for _ in 0..if rng.random_bool(0.1) { 2 } else { 1 } {
        sleep(BETWEEN_EVENTS.mul_f64(rng.random_range(0.0..3.0))).await;
        while !fleet.deliver(&webhook, rng.random_range(0..2)).await {
            refusals += 1;
            sleep(BETWEEN_EVENTS).await;
        }
    }
    (webhook.payload["sender"]["login"] == FakeGithub::MEMBER).then_some(refusals)
}

async fn settle(fleet: &Fleet, scale: &Scale) {
    if scale.skips_waits {
        for worker in &fleet.workers {
            worker.kill().await;
        }
        let silence = "UPDATE pull_requests SET lease = NULL;
            UPDATE graphile_worker._private_workers SET last_heartbeat_at = now() - interval '1 min'";
        fleet.site.execute(silence).await;
        fleet.workers.iter().for_each(|worker| worker.start());
    }
    while !fleet.site.query("SELECT 'more' FROM work_left LIMIT 1").await.is_empty() {
        if scale.skips_waits {
            let idle = "UPDATE pull_requests SET busy_until = '-infinity' WHERE lease IS NULL";
            fleet.site.execute(idle).await;
            fleet.site.database.make_jobs_due().await;
        }
        sleep(Duration::from_secs(1)).await;
    }
}

async fn report(fleet: &Fleet, tally: &Tally, people: &People, flaws: &[(Flaw, String)]) {
    let faults = tally.faults.iter().map(|(fault, count)| format!("{count} {fault}"));
    println!("Faults: {}", Vec::from_iter(faults).join(", "));
    let ending = "concat_ws(':', coalesce(outcome, 'running'), reason)";
    let endings = format!("SELECT count(*) || ' ' || {ending} FROM reviews GROUP BY {ending}");
    println!("Attempts: {}", fleet.site.query(&endings).await.join(", "));
    println!("{:>5}  events acknowledged", tally.acknowledged);
    println!("{:>5}  refusals before that", tally.refusals);
    println!("{:>5}  pull requests", people.stories.len());
    for kind in Flaw::VARIANTS {
        println!("{:>5}  {kind}", flaws.iter().filter(|(flaw, _)| flaw == kind).count());
    }
    flaws.iter().for_each(|(flaw, place)| println!("{flaw}: {place}"));
}
