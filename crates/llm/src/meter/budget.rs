//! The ceiling of one review.
//!
//! Invariant: what was spent plus the worst cases in flight never passes the ceiling.

use domain::{Failure, FailureKind, Usd};
use tokio::sync::watch;

/// A reply with less room than this would be cut off before it was of use.
const LEAST_OUTPUT_CAP: u32 = 2048;

pub(super) struct Budget {
    ceiling: Option<Usd>,
    /// Whether spending is counted at real rates, and not at assumed ones.
    priced: bool,
    books: watch::Sender<Books>,
}

struct Books {
    spent: Usd,
    reserved: Usd,
}

/// Room for one call. Dropped unsettled, it counts as spent in full.
pub(super) struct Reservation<'a> {
    budget: &'a Budget,
    pub worst: Usd,
    pub output_cap: u32,
    cost: Usd,
}

impl Budget {
    pub fn new(ceiling: Usd, spent: Usd, priced: bool) -> Self {
        let books = watch::Sender::new(Books { spent, reserved: Usd::ZERO });
        Self { ceiling: (ceiling > Usd::ZERO).then_some(ceiling), priced, books }
    }

    /// Reserves `worst(output_cap)`. A call that does not fit waits for those in flight, which
    /// mostly cost far less than they reserved. Only then is its cap lowered, or the call refused.
    pub async fn reserve(
        &self,
        output_cap: u32,
        worst: impl Fn(u32) -> Usd,
    ) -> Result<Reservation<'_>, Failure> {
        let mut settled = self.books.subscribe();
        loop {
            let mut decision = None;
            // Taking room helps nobody who waits, so it wakes nobody.
            self.books.send_if_modified(|books| {
                decision = self.decide(books, output_cap, &worst);
                false
            });
            match decision {
                Some(decision) => return decision,
                None => settled.changed().await.expect("the budget holds the sender"),
            }
        }
    }

    /// Reserves one of `ways` equal parts of what is unspent, or at least half of one. With no
    /// ceiling that is nothing.
    pub async fn share(&self, ways: usize) -> Result<Reservation<'_>, Failure> {
        let mut settled = self.books.subscribe();
        loop {
            let mut taken = None;
            self.books.send_if_modified(|books| {
                let unspent = self.ceiling.unwrap_or_default() - books.spent;
                let part = Usd::from_micros(unspent.micros().div_ceil(ways as u64));
                let worst = part.min(unspent - books.reserved);
                if worst + worst >= part {
                    books.reserved = books.reserved + worst;
                    taken = Some(worst);
                }
                false
            });
            match taken {
                Some(Usd::ZERO) if self.ceiling.is_some() => return Err(self.reached()),
                Some(worst) => {
                    return Ok(Reservation { budget: self, worst, output_cap: 0, cost: worst });
                }
                None => settled.changed().await.expect("the budget holds the sender"),
            }
        }
    }

    fn decide(
        &self,
        books: &mut Books,
        wanted: u32,
        worst: impl Fn(u32) -> Usd,
    ) -> Option<Result<Reservation<'_>, Failure>> {
        let taken = books.spent + books.reserved;
        let fits = |cap| self.ceiling.is_none_or(|ceiling| worst(cap) <= ceiling - taken);
        if !fits(wanted) && books.reserved > Usd::ZERO {
            return None;
        }
        let lower =
            |&cap: &u32| (cap > LEAST_OUTPUT_CAP).then(|| LEAST_OUTPUT_CAP.max(cap / 4 * 3));
        let Some(output_cap) = std::iter::successors(Some(wanted), lower).find(|&cap| fits(cap))
        else {
            return Some(Err(self.reached()));
        };
        let worst = worst(output_cap);
        books.reserved = books.reserved + worst;
        Some(Ok(Reservation { budget: self, worst, output_cap, cost: worst }))
    }

    /// Whether `amount` more could be spent, reservations aside.
    pub fn covers(&self, amount: Usd) -> bool {
        self.ceiling.is_none_or(|ceiling| self.books.borrow().spent + amount <= ceiling)
    }

    pub fn reached(&self) -> Failure {
        FailureKind::CostCeiling.because(format!(
            "Going on could have passed this review's cost ceiling of {}. {}",
            self.ceiling.unwrap_or_default(),
            self.remedy(),
        ))
    }

    pub fn remedy(&self) -> &'static str {
        if self.priced {
            "An administrator can raise `max_cost_usd`."
        } else {
            "A model's price is unknown, so a high one was assumed. \
             An administrator can give it in `cost_rates`, or raise `max_cost_usd`."
        }
    }
}

impl Reservation<'_> {
    pub fn settle(mut self, cost: Usd) {
        self.cost = cost;
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.budget.books.send_modify(|books| {
            books.reserved = books.reserved - self.worst;
            books.spent = books.spent + self.cost;
        });
    }
}
