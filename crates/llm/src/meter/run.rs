//! One run of a CLI: reserve a share of the ceiling, run, settle.
//!
//! A run is many calls that we do not see, so it has no worst case. Runs that are under way
//! together split what is left, and whatever one spends past its share is lost to later ones.

use domain::budget::Spend;
use domain::{Failure, Tokens, Usd};
use serde_json::json;

use super::tab::{Item, Tab};
use super::{Meter, name_model};
use crate::CallKey;
use crate::cli::{Charge, Job, Problem, Saved};
use crate::model::Model;
use crate::wire::Fault;

impl Meter {
    pub(crate) async fn run(
        &self,
        model: &Model,
        job: &Job<'_>,
        key: &CallKey,
    ) -> Result<Saved, Failure> {
        let _slot = self.0.in_flight.acquire().await.expect("the semaphore is never closed");
        let mut tries = self.0.client.tries(model);
        loop {
            tries.wait().await;
            let problem = match self.run_once(model, job, key).await? {
                Ok(saved) => return Ok(saved),
                Err(problem) => problem,
            };
            let failure = problem.failure(job.program.cli);
            tries.after(match problem {
                Problem::RateLimit => {
                    Fault::Passing { failure, rate_limit: true, retry_after: None }
                }
                _ => Fault::Final(failure),
            })?;
        }
    }

    /// Names the models that answered. `codex` does not say which did.
    pub(crate) fn credit(&self, asked: &Model, answered: &[String]) {
        let mut usage = self.0.usage.lock();
        if answered.is_empty() {
            name_model(&mut usage, asked);
        }
        for id in answered {
            if !usage.models.contains(id) {
                usage.models.push(id.clone());
            }
        }
    }

    async fn run_once(
        &self,
        model: &Model,
        job: &Job<'_>,
        key: &CallKey,
    ) -> Result<Result<Saved, Problem>, Failure> {
        let Self(shared, _) = self;
        let _process = job.program.slot().await;
        let run = match job.prepare().await {
            Ok(run) => run,
            Err(error) => return Ok(Err(error.into())),
        };
        // Runs that began with this one have taken their places while it was prepared.
        let ways = job.program.runs_at_once(shared.in_flight.available_permits());
        let room = shared.budget.share(ways).await?;
        let unanswered = item(model, &Charge::Unknown);
        let hold = unanswered.hold(model, Spend { tokens: 0, cost: room.worst });
        let room = self.record(&hold, room).await?;

        let mut tab = Tab { usage: &shared.usage, item: unanswered };
        let watched = shared.client.watch(model);
        let (result, charge) = run.finish(Some(room.worst).filter(|&usd| usd > Usd::ZERO)).await;
        tab.item = item(model, &charge);
        watched.end(tab.item.tokens, result.is_err().then_some("cli_failed"));
        let cost = match charge {
            Charge::Reported(_, cost) => cost,
            Charge::Tokens(tokens) => model.price.cost(tokens),
            Charge::Unknown => room.worst,
        };
        let counted = Spend { tokens: tab.item.tokens.total(), cost };
        let settlement = tab.item.settlement(counted, result.is_err());
        let saved = result.as_ref().ok().map(|saved| json!(saved));
        shared.journal.settle(&hold, settlement, saved.as_ref().map(|saved| (key, saved))).await?;
        room.settle(cost);
        Ok(result)
    }
}

fn item(model: &Model, charge: &Charge) -> Item {
    match *charge {
        Charge::Reported(tokens, cost) => Item { tokens, cost: Some(cost), estimated: false },
        // Rates depend on the length of each call, so a price for a run's total is an estimate.
        Charge::Tokens(tokens) => Item::at_rates(model, tokens, true),
        Charge::Unknown => Item { tokens: Tokens::default(), cost: None, estimated: true },
    }
}
