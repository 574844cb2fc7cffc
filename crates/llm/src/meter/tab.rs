//! Counts a call or a CLI's run in the usage.
//!
//! Invariant: it is counted when dropped, so one that is cancelled in flight never reads as free.

use domain::budget::{Hold, Settlement, Spend};
use domain::{CallId, Tokens, Usage, Usd};
use parking_lot::Mutex;

use crate::model::Model;

pub(super) struct Tab<'a> {
    pub usage: &'a Mutex<Usage>,
    pub item: Item,
}

/// What people are told of one call or run.
pub(super) struct Item {
    pub tokens: Tokens,
    pub cost: Option<Usd>,
    pub estimated: bool,
}

impl Item {
    /// At the model's rates, unless those are only assumed.
    pub fn at_rates(model: &Model, tokens: Tokens, estimated: bool) -> Self {
        Self { tokens, cost: model.priced.then(|| model.price.cost(tokens)), estimated }
    }

    /// For a call that comes to this if no reply is read.
    pub fn hold(&self, model: &Model, worst: Spend) -> Hold {
        let (likely_tokens, likely_cost) = (self.tokens.total(), self.cost);
        Hold { id: CallId::generate(), model: model.id.clone(), worst, likely_tokens, likely_cost }
    }

    pub fn settlement(&self, counted: Spend, failed: bool) -> Settlement {
        let Self { tokens, cost, estimated } = *self;
        Settlement { tokens, cost, estimated, failed, counted }
    }

    pub fn add_to(&self, usage: &mut Usage) {
        usage.calls += 1;
        usage.tokens += self.tokens;
        usage.cost_usd = usage.cost_usd.zip(self.cost).map(|(sum, cost)| sum + cost);
        usage.estimated |= self.estimated;
    }
}

impl Drop for Tab<'_> {
    fn drop(&mut self) {
        self.item.add_to(&mut self.usage.lock());
    }
}
