//! The ceiling on all the reviews of one run.
//!
//! Invariant: what was spent plus the worst cases in flight never passes it. No reply is kept,
//! since a repeat that replayed one would measure nothing.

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
}

#[async_trait]
impl Journal for Purse {
    async fn saved(&self, _: &CallKey) -> Result<Option<Value>, Failure> {
        Ok(None)
    }

    /// A call that does not fit waits for those in flight, which mostly cost far less.
    async fn reserve(&self, hold: &Hold) -> Result<(), Failure> {
        let mut settled = self.books.subscribe();
        loop {
            let mut is_taken = false;
            self.books.send_if_modified(|books| {
                let all = books.spent + books.reserved + hold.worst.cost;
                is_taken = self.ceiling == Usd::ZERO || all <= self.ceiling;
                books.has_refused |= !is_taken && books.reserved == Usd::ZERO;
                if is_taken {
                    books.reserved = books.reserved + hold.worst.cost;
                }
                false
            });
            match self.refusal() {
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
        self.books.send_modify(|books| {
            books.reserved = books.reserved - hold.worst.cost;
            books.spent = books.spent + settlement.counted.cost;
        });
        Ok(())
    }

    async fn forget(&self, _: &[CallKey]) -> Result<(), Failure> {
        Ok(())
    }
}
