//! What a worker counts and traces. Every series exists from the start, so that a rate over it is right.

use std::time::Duration;

use domain::{Outcome, ReviewResult};
use prometheus::{Histogram, HistogramOpts, HistogramVec, IntCounter, Registry};
use store::pulls::PullState;
use tracing::Span;

const STAGES: [&str; 4] = ["fetch", "plan", "find", "verify"];
const SECONDS: [f64; 13] = [0.025, 0.1, 0.25, 0.5, 1., 2.5, 5., 10., 30., 60., 120., 300., 1200.];

pub struct Metrics {
    reviews: IntCounter,
    failed: IntCounter,
    seconds: Histogram,
    stages: [Histogram; 4],
}

impl Metrics {
    pub fn register(registry: &Registry) -> prometheus::Result<Self> {
        let seconds = HistogramOpts::new("review_seconds", "From an attempt's start to its end.");
        let stages = HistogramOpts::new("review_stage_seconds", "Each stage that an attempt had.");
        let stages = HistogramVec::new(stages.buckets(SECONDS.into()), &["stage"])?;
        let metrics = Self {
            stages: STAGES.map(|stage| stages.with_label_values(&[stage])),
            reviews: IntCounter::new("reviews_total", "Attempts that ended, with any outcome.")?,
            failed: IntCounter::new("reviews_failed_total", "Attempts that failed.")?,
            seconds: Histogram::with_opts(seconds.buckets(SECONDS.into()))?,
        };
        registry.register(Box::new(metrics.reviews.clone()))?;
        registry.register(Box::new(metrics.failed.clone()))?;
        registry.register(Box::new(metrics.seconds.clone()))?;
        registry.register(Box::new(stages))?;
        Ok(metrics)
    }

    pub(crate) fn record(&self, result: &ReviewResult, took: Duration) {
        self.reviews.inc();
        self.failed.inc_by(matches!(result.outcome, Outcome::Failed(_)).into());
        self.seconds.observe(took.as_secs_f64());
        let timings = result.timings;
        let times = [timings.fetch_ms, timings.plan_ms, timings.find_ms, timings.verify_ms];
        for (stage, ms) in self.stages.iter().zip(times).filter(|(_, ms)| *ms > 0) {
            stage.observe(Duration::from_millis(ms).as_secs_f64());
        }
    }
}

pub(crate) fn turn(org: &str, pull: &PullState) -> Span {
    tracing::info_span!(
        target: "otel",
        "tend pull request",
        otel.kind = "consumer",
        plumbline.org = org,
        vcs.owner.name = pull.repository.owner,
        vcs.repository.name = pull.repository.name,
        vcs.change.id = pull.number.to_string(),
    )
}

pub(crate) fn poll(org: &str) -> Span {
    tracing::info_span!(target: "otel", "poll", plumbline.org = org)
}
