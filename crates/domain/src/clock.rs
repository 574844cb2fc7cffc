//! The time, as something that a test can move.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};

/// The system's clock by default. Clones tell the same time.
#[derive(Debug, Clone, Default)]
pub struct Clock {
    stopped_at: Option<DateTime<Utc>>,
    advanced_micros: Arc<AtomicI64>,
}

impl Clock {
    /// A clock that moves only when it is told to.
    pub fn stopped(at: DateTime<Utc>) -> Self {
        Self { stopped_at: Some(at), ..Self::default() }
    }

    /// To the microsecond, so that it comes back from Postgres unchanged.
    pub fn now(&self) -> DateTime<Utc> {
        let advanced = TimeDelta::microseconds(self.advanced_micros.load(Ordering::Relaxed));
        self.stopped_at.unwrap_or_else(Utc::now).trunc_subsecs(6) + advanced
    }

    pub fn advance(&self, by: TimeDelta) {
        let micros = by.num_microseconds().expect("the step is under 290,000 years");
        self.advanced_micros.fetch_add(micros, Ordering::Relaxed);
    }
}
