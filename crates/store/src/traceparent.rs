//! Carries an OpenTelemetry trace across the queue, as a W3C `traceparent`.
//!
//! It is kept with the pull request, since a job is replaced and a request deleted before the work
//! is over. So a retry stays in the trace of the newest request.
//!
//! Invariant: with tracing off, nothing here makes a query.

use std::collections::HashMap;

use domain::PullRequestId;
use opentelemetry::Context;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::TraceContextExt;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

use crate::{Result, TenantTx};

const HEADER: &str = "traceparent";

/// Leaves the current trace for the pull request's next turns.
pub(crate) async fn hand_on(tx: &mut TenantTx, pull: PullRequestId) -> Result<()> {
    let mut headers = HashMap::new();
    TraceContextPropagator::new().inject_context(&Context::current(), &mut headers);
    let Some(parent) = headers.get(HEADER) else { return Ok(()) };
    let query = sqlx::query!(
        "UPDATE pull_requests SET traceparent = $3 WHERE org_id = $1 AND id = $2",
        tx.org_id().0,
        pull.0,
        parent,
    );
    query.execute(tx.conn()).await?;
    Ok(())
}

/// Puts a new span in the trace that was left, and returns that trace's id.
pub async fn resume(tx: &mut TenantTx, pull: PullRequestId, span: &Span) -> Result<Option<String>> {
    if span.is_disabled() {
        return Ok(None);
    }
    let query = sqlx::query_scalar!(
        "SELECT traceparent FROM pull_requests WHERE org_id = $1 AND id = $2",
        tx.org_id().0,
        pull.0,
    );
    if let Some(parent) = query.fetch_one(tx.conn()).await? {
        let headers = HashMap::from([(HEADER.to_owned(), parent)]);
        span.set_parent(TraceContextPropagator::new().extract(&headers)).ok();
    }
    Ok(Some(span.context().span().span_context().trace_id().to_string()))
}
