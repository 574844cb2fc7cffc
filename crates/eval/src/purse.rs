//! The ceiling on all the reviews of one run.
//!
//! Invariant: what was spent plus the worst cases in flight never passes it. No reply is kept,
//! since a repeat that replayed one would measure nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use async_trait::async_trait;
use domain::budget::{Hold, Settlement};
use domain::{Failure, FailureKind, Usd};
use llm::{CallKey, Journal};
use serde_json::Value;
use tokio::sync::watch;

pub struct Purse {
    /// Zero is none.
    ceiling: Usd,
    books: watch::Sender<Books>,
}

#[derive(Default)]
struct Books {
    spent: Usd,
    reserved: Usd,
    has_refused: bool,
}

/// One review's way into the purse. A call that times out is never settled, and others would wait
/// for it in vain, so what is still held at the end counts as spent.
pub(crate) struct Draw {
    purse: Arc<Purse>,
    held_micros: AtomicU64,
}

impl Purse {
    pub fn new(ceiling: Usd) -> Self {
        Self { ceiling, books: watch::Sender::default() }
    }

    /// Why nothing more is started, once a call has been refused.
    pub fn refusal(&self) -> Option<Failure> {
        self.books.borrow().has_refused.then(|| {
            FailureKind::BudgetExhausted.because(format!(
                "Going on could have passed the total ceiling of {}. Raise --max-total-usd.",
                self.ceiling
            ))
        })
    }

    pub(crate) fn draw(self: &Arc<Self>) -> Draw {
        Draw { purse: Arc::clone(self), held_micros: AtomicU64::new(0) }
    }

    fn close(&self, held: Usd, cost: Usd) {
        self.books.send_modify(|books| {
            books.reserved = books.reserved - held;
            books.spent = books.spent + cost;
        });
    }
}

impl Drop for Draw {
    fn drop(&mut self) {
        let held = Usd::from_micros(*self.held_micros.get_mut());
        self.purse.close(held, held);
    }
}

#[async_trait]
impl Journal for Draw {
    async fn saved(&self, _: &CallKey) -> Result<Option<Value>, Failure> {
        Ok(None)
    }

    /// A call that does not fit waits for those in flight, which mostly cost far less.
    async fn reserve(&self, hold: &Hold) -> Result<(), Failure> {
        let purse = &self.purse;
        let mut settled = purse.books.subscribe();
        loop {
            let mut is_taken = false;
            purse.books.send_if_modified(|books| {
                let all = books.spent + books.reserved + hold.worst.cost;
                is_taken = purse.ceiling == Usd::ZERO || all <= purse.ceiling;
                books.has_refused |= !is_taken && books.reserved == Usd::ZERO;
                if is_taken {
                    books.reserved = books.reserved + hold.worst.cost;
                    self.held_micros.fetch_add(hold.worst.cost.micros(), Ordering::Relaxed);
                }
                false
            });
            match purse.refusal() {
                _ if is_taken => return Ok(()),
                Some(refusal) => return Err(refusal),
                None => settled.changed().await.expect("the purse holds the sender"),
            }
        }
    }

    async fn settle(
        &self,
        hold: &Hold,
        settlement: Settlement,
        _: Option<(&CallKey, &Value)>,
    ) -> Result<(), Failure> {
        self.held_micros.fetch_sub(hold.worst.cost.micros(), Ordering::Relaxed);
        self.purse.close(hold.worst.cost, settlement.counted.cost);
        Ok(())
    }

    async fn forget(&self, _: &[CallKey]) -> Result<(), Failure> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use domain::CallId;
    use domain::budget::Spend;
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_call_that_was_given_up_counts_as_spent_and_is_not_waited_for() {
        let purse = Arc::new(Purse::new(Usd::from_micros(10)));
        let hold = Hold {
            id: CallId::generate(),
            model: String::new(),
            worst: Spend { tokens: 0, cost: Usd::from_micros(6) },
            likely_tokens: 0,
            likely_cost: None,
        };
        let is_taken = |draw: &Draw| draw.reserve(&hold).now_or_never().map(|it| it.is_ok());
        let (first, second) = (purse.draw(), purse.draw());
        assert_eq!([is_taken(&first), is_taken(&second)], [Some(true), None]);
        drop(first);
        assert_eq!(is_taken(&second), Some(false));
    }
}
