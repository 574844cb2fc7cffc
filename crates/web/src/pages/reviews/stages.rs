//! Where an attempt's time went.

use chrono::{DateTime, Utc};
use domain::Timings;

use super::review::Subject;

/// Less than this between the stages is our own bookkeeping.
const LEAST_RETRY_MS: u64 = 5_000;

pub struct Stages {
    /// Each stage that took any time, in milliseconds.
    pub each: Vec<(&'static str, u64)>,
    pub total: u64,
}

pub fn of(it: &Subject, timings: &Timings) -> Stages {
    let (started, detail) = (Some(it.attempt.started_at), &it.detail);
    // The commits are fetched before the attempt is recorded as started.
    let queued = between(detail.asked_at, started).saturating_sub(timings.fetch_ms);
    let last_try = timings.total_ms.saturating_sub(timings.fetch_ms);
    let untimed = between(started, detail.reported_at).saturating_sub(last_try);
    let mut each = vec![
        ("In the queue", queued),
        (
            if last_try > 0 { "Earlier tries" } else { "Running" },
            if untimed < LEAST_RETRY_MS { 0 } else { untimed },
        ),
        ("Fetching", timings.fetch_ms),
        ("Planning", timings.plan_ms),
        ("Reviewing", timings.find_ms),
        ("Verifying", timings.verify_ms),
        ("Publishing", between(detail.reported_at, detail.finished_at)),
    ];
    each.retain(|(_, ms)| *ms > 0);
    Stages { total: each.iter().map(|(_, ms)| ms).sum(), each }
}

fn between(from: Option<DateTime<Utc>>, to: Option<DateTime<Utc>>) -> u64 {
    from.zip(to).map_or(0, |(from, to)| (to - from).num_milliseconds().max(0) as u64)
}
