//! One turn of a conversation: reserve, send, settle, and again after a passing fault.

use domain::{Failure, Tokens, Usd};
use serde_json::json;

use super::{Meter, count_call, name_model};
use crate::CallKey;
use crate::model::Model;
use crate::wire::{Bill, Fault, Reply, Request};

impl Meter {
    pub(crate) async fn saved(
        &self,
        model: &Model,
        key: &CallKey,
    ) -> Result<Option<Reply>, Failure> {
        let saved = self.0.journal.saved(key).await?;
        // What another release saved in another shape is as good as not saved.
        let reply = saved.and_then(|saved| serde_json::from_value(saved).ok());
        Ok(reply.inspect(|_| name_model(&mut self.0.usage.lock(), model)))
    }

    pub(crate) async fn call(
        &self,
        model: &Model,
        request: &Request,
        key: &CallKey,
    ) -> Result<Reply, Failure> {
        let _slot = self.0.in_flight.acquire().await.expect("the semaphore is never closed");
        let mut tries = self.0.client.tries(model);
        loop {
            tries.wait().await;
            match self.attempt(model, request, key).await? {
                Ok(reply) => return Ok(reply),
                Err(fault) => tries.after(fault)?,
            }
        }
    }

    async fn attempt(
        &self,
        model: &Model,
        request: &Request,
        key: &CallKey,
    ) -> Result<Result<Reply, Fault>, Failure> {
        let Self(shared) = self;
        let input = request.most_tokens();
        let wanted = shared.client.output_cap(model);
        let room =
            shared.budget.reserve(wanted, |cap| model.price.worst(input, cap.into())).await?;
        shared.journal.reserve(room.worst).await?;

        let (result, bill) = shared.client.send(model, request, room.output_cap).await;
        let cost = self.count(model, bill, room.worst);
        let whole = result.as_ref().ok().filter(|reply| !reply.cut_off).map(|reply| json!(reply));
        shared.journal.settle(room.worst, cost, whole.as_ref().map(|reply| (key, reply))).await?;
        let squeezed = room.output_cap < wanted;
        room.settle(cost);

        if let Ok(reply) = &result {
            name_model(&mut shared.usage.lock(), model);
            if reply.cut_off && squeezed {
                return Err(shared.budget.reached());
            }
        }
        Ok(result)
    }

    /// Adds a call to the usage, and returns what the ceiling must count for it.
    fn count(&self, model: &Model, bill: Bill, worst: Usd) -> Usd {
        let price = |tokens| model.price.cost(tokens);
        let (tokens, cost, estimated) = match bill {
            Bill::Nothing => (Tokens::default(), Usd::ZERO, false),
            Bill::Reported(tokens, charge) => {
                (tokens, charge.unwrap_or_else(|| price(tokens)), false)
            }
            Bill::Estimated(tokens) | Bill::Unknown(tokens) => {
                (tokens, price(tokens).min(worst), true)
            }
        };
        let mut usage = self.0.usage.lock();
        count_call(&mut usage, model, tokens, cost);
        usage.estimated |= estimated;
        if matches!(bill, Bill::Unknown(_)) { worst } else { cost }
    }
}
