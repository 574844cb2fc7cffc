//! The price as Stripe has it, so that what a page says is what is charged.
//!
//! Invariant: however many strangers open the front page, Stripe is asked once a minute at most.

use std::fmt;

use chrono::{DateTime, TimeDelta, Utc};

use crate::Billing;

/// The currencies whose amounts Stripe does not count in hundredths.
const WHOLE_UNITS: &str = "bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf";
const THOUSANDTHS: &str = "bhd jod kwd omr tnd";

/// It reads "49 USD a month".
#[derive(Debug, Clone)]
pub struct Price {
    /// In Stripe's smallest unit of the currency.
    pub amount: u64,
    pub currency: String,
    /// Such as `month`.
    pub interval: String,
    pub intervals: u64,
}

#[derive(Default)]
pub(crate) struct Cached {
    price: Option<Price>,
    stale_at: DateTime<Utc>,
}

impl Billing {
    /// `None` while Stripe has never told it.
    pub async fn price(&self) -> Option<Price> {
        let now = self.clock.now();
        {
            let mut cached = self.price.lock();
            if now < cached.stale_at {
                return cached.price.clone();
            }
            cached.stale_at = now + TimeDelta::minutes(1);
        }
        match self.stripe.price().await {
            // A price's amount cannot be edited.
            Ok(price) => {
                *self.price.lock() =
                    Cached { price: Some(price), stale_at: DateTime::<Utc>::MAX_UTC };
            }
            Err(error) => tracing::warn!(%error, "could not read the price"),
        }
        self.price.lock().price.clone()
    }
}

impl fmt::Display for Price {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_in = |list: &str| list.split(' ').any(|code| code == self.currency);
        let (unit, digits) = match (is_in(WHOLE_UNITS), is_in(THOUSANDTHS)) {
            (true, _) => (1, 0),
            (_, true) => (1000, 3),
            _ => (100, 2),
        };
        write!(f, "{}", self.amount / unit)?;
        let fraction = self.amount % unit;
        if fraction > 0 {
            write!(f, ".{fraction:0digits$}")?;
        }
        let currency = self.currency.to_uppercase();
        match self.intervals {
            1 => write!(f, " {currency} a {}", self.interval),
            count => write!(f, " {currency} every {count} {}s", self.interval),
        }
    }
}
