//! When a failed call is tried again.
//!
//! A rate limit belongs to a key, so it pauses every call with that key and no other.

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use domain::Failure;
use tokio::time::{Instant, sleep_until};

use super::Account;
use crate::model::Model;
use crate::wire::{Fault, Quirks};

/// Times that one call may be reshaped to suit a model.
const ADAPTATIONS: u32 = 6;

/// Waits between tries. Each is twice the last, with jitter, unless the provider names one.
#[derive(Debug, Clone, Copy)]
pub struct Backoff {
    pub first: Duration,
    /// Bounds what a provider asks for too.
    pub longest: Duration,
    pub retries: usize,
}

impl Backoff {
    /// As many tries as usual, with next to no wait between them.
    pub fn immediate() -> Self {
        Self { first: Duration::ZERO, longest: Duration::ZERO, ..Self::default() }
    }
}

impl Default for Backoff {
    fn default() -> Self {
        Self { first: Duration::from_secs(1), longest: Duration::from_secs(120), retries: 5 }
    }
}

/// The tries of one call.
pub(crate) struct Tries<'a> {
    /// The shape to try next.
    pub quirks: Quirks,
    model: &'a Model,
    account: Arc<Account>,
    waits: ExponentialBackoff,
    longest: Duration,
    not_before: Option<Instant>,
    adaptations: u32,
}

impl<'a> Tries<'a> {
    pub(super) fn new(backoff: Backoff, account: Arc<Account>, model: &'a Model) -> Self {
        let waits = ExponentialBuilder::new()
            .with_min_delay(backoff.first)
            .with_max_times(backoff.retries)
            .with_jitter()
            .build();
        let (quirks, longest) = (account.quirks(model), backoff.longest);
        Self { quirks, model, account, waits, longest, not_before: None, adaptations: 0 }
    }

    /// Only a shape that worked is remembered, so a misread error spoils no later call.
    pub fn succeeded(self) {
        if self.adaptations > 0 {
            self.account.quirks.lock().insert(self.model.id.clone(), self.quirks);
        }
    }

    pub async fn wait(&self) {
        // Another call may lengthen the key's pause while this one sleeps.
        loop {
            let until = self.not_before.max(*self.account.paused_until.lock());
            match until.filter(|&until| until > Instant::now()) {
                Some(until) => sleep_until(until).await,
                None => return,
            }
        }
    }

    /// Prepares the next try, or gives up.
    pub fn after(&mut self, fault: Fault) -> Result<(), Failure> {
        match fault {
            Fault::Final(failure) => Err(failure),
            Fault::Adapt(quirks, failure) => {
                self.adaptations += 1;
                if self.adaptations > ADAPTATIONS {
                    return Err(failure);
                }
                self.quirks = quirks;
                Ok(())
            }
            Fault::Passing { failure, rate_limit, retry_after } => {
                let Some(own) = self.waits.next() else { return Err(failure) };
                let wait = retry_after.unwrap_or(own).min(self.longest);
                tracing::warn!(%failure, ?wait, "a model call will be tried again");
                self.not_before = Some(Instant::now() + wait);
                if rate_limit {
                    let mut paused_until = self.account.paused_until.lock();
                    *paused_until = self.not_before.max(*paused_until);
                }
                Ok(())
            }
        }
    }
}
