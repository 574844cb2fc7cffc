//! A span and a count for each call, and how many of the hour's calls installations have left.
//!
//! Invariant: a span holds only the words of a path that are listed here. The rest may be a file's
//! name, or a code that buys an App's key.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::Utc;
use domain::InstallationId;
use parking_lot::Mutex;
use prometheus::core::{Collector, Desc};
use prometheus::proto::MetricFamily;
use prometheus::{IntCounterVec, IntGaugeVec, Opts, Registry};
use tracing::field::Empty;
use url::Url;

use crate::transport::{Reply, Request};
use crate::{Github, Result};

const PATH_WORDS: &str = "access_tokens api app app-manifests check-runs collaborators comments \
    commits compare config contents conversions deliveries dismissals emails graphql hook \
    installation installations issues labels memberships orgs permission pulls reactions replies \
    repos repositories reviews user v3";
/// A series for every installation would be thousands, of which only the lowest matter.
const INSTALLATIONS_SHOWN: usize = 20;

#[derive(Clone)]
pub(crate) struct Telemetry {
    calls: IntCounterVec,
    allowances: Allowances,
}

impl Github {
    pub fn register_metrics(&self, registry: &Registry) -> prometheus::Result<()> {
        registry.register(Box::new(self.telemetry.calls.clone()))?;
        registry.register(Box::new(self.telemetry.allowances.clone()))
    }
}

impl Telemetry {
    pub fn new() -> Self {
        let calls = Opts::new("github_calls_total", "Calls to GitHub's API.");
        let left = Opts::new("github_rate_limit_remaining", "Calls left of this hour's.");
        let gauge = IntGaugeVec::new(left, &["installation"]).expect("valid names");
        Self {
            calls: IntCounterVec::new(calls, &["status"]).expect("valid names"),
            allowances: Allowances { gauge, latest: Arc::default() },
        }
    }

    pub async fn watch(
        &self,
        request: &Request,
        sent: impl Future<Output = Result<Reply>>,
    ) -> Result<Reply> {
        let span = tracing::info_span!(
            target: "otel",
            "github",
            otel.name = format!("{} {}", request.method, template(&request.url)),
            otel.kind = "client",
            otel.status_code = Empty,
            "error.type" = Empty,
            server.address = request.url.host_str(),
            http.request.method = request.method.as_str(),
            http.response.status_code = Empty,
        );
        let ended = sent.await;
        let status = ended.as_ref().ok().map(|reply| reply.status);
        let name = status.as_ref().map_or("no_answer", |status| status.as_str());
        self.calls.with_label_values(&[name]).inc();
        span.record("http.response.status_code", status.map(|status| i64::from(status.as_u16())));
        if status.is_none_or(|status| status.as_u16() >= 400) {
            span.record("otel.status_code", "error").record("error.type", name);
        }
        ended
    }

    /// Enterprise Server may have no limit.
    pub fn note_allowance(&self, installation: InstallationId, reply: &Reply) {
        let number = |name| reply.header(name)?.parse().ok();
        if let Some(left) = number("x-ratelimit-remaining")
            && let Some(until) = number("x-ratelimit-reset")
        {
            self.allowances.latest.lock().insert(installation, Allowance { left, until });
        }
    }
}

#[derive(Clone)]
struct Allowances {
    gauge: IntGaugeVec,
    latest: Arc<Mutex<HashMap<InstallationId, Allowance>>>,
}

struct Allowance {
    left: i64,
    /// In epoch seconds.
    until: i64,
}

impl Collector for Allowances {
    fn desc(&self) -> Vec<&Desc> {
        self.gauge.desc()
    }

    fn collect(&self) -> Vec<MetricFamily> {
        let (mut latest, now) = (self.latest.lock(), Utc::now().timestamp());
        latest.retain(|_, allowance| allowance.until > now);
        let mut lowest = Vec::from_iter(latest.iter());
        lowest.sort_unstable_by_key(|(_, allowance)| allowance.left);
        self.gauge.reset();
        for (installation, allowance) in lowest.into_iter().take(INSTALLATIONS_SHOWN) {
            self.gauge.with_label_values(&[installation.to_string()]).set(allowance.left);
        }
        self.gauge.collect()
    }
}

pub(crate) fn template(url: &Url) -> String {
    let shown = |segment| PATH_WORDS.split(' ').find(|word| *word == segment).unwrap_or("*");
    url.path_segments().into_iter().flatten().flat_map(|segment| ["/", shown(segment)]).collect()
}
