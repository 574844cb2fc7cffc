//! What a worker counts. Every series exists from the start, so that a rate over it is right.

use std::time::Duration;

use domain::Outcome;
use prometheus::{Histogram, HistogramOpts, IntCounter, Registry};

const SECONDS: [f64; 12] = [0.1, 0.25, 0.5, 1., 2.5, 5., 10., 30., 60., 120., 300., 1200.];

pub struct Metrics {
    reviews: IntCounter,
    failed: IntCounter,
    seconds: Histogram,
}

impl Metrics {
    pub fn register(registry: &Registry) -> prometheus::Result<Self> {
        let seconds = HistogramOpts::new("review_seconds", "From an attempt's start to its end.");
        let metrics = Self {
            reviews: IntCounter::new("reviews_total", "Attempts that ended, with any outcome.")?,
            failed: IntCounter::new("reviews_failed_total", "Attempts that failed.")?,
            seconds: Histogram::with_opts(seconds.buckets(SECONDS.into()))?,
        };
        registry.register(Box::new(metrics.reviews.clone()))?;
        registry.register(Box::new(metrics.failed.clone()))?;
        registry.register(Box::new(metrics.seconds.clone()))?;
        Ok(metrics)
    }

    pub(crate) fn record(&self, outcome: &Outcome, took: Duration) {
        self.reviews.inc();
        self.failed.inc_by(matches!(outcome, Outcome::Failed(_)).into());
        self.seconds.observe(took.as_secs_f64());
    }
}
