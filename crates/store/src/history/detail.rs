//! What one attempt's page needs beyond its line in a list.

use chrono::{DateTime, Utc};
use domain::{Progress, PullRequestId, Report, ReviewId};
use sqlx::types::Json;

use crate::reviews::Stage;
use crate::{Result, TenantTx};

#[derive(Debug, Clone)]
pub struct Detail {
    pub pull: PullRequestId,
    pub base_ref: String,
    pub stage: Stage,
    pub turn: Turn,
    pub progress: Progress,
    /// Model calls begun, over every try.
    pub calls: i32,
    /// `None` exactly while it is running.
    pub report: Option<Report>,
    pub asked_at: Option<DateTime<Utc>>,
    pub reported_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
}

/// Whether anyone is attending to the pull request now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Taken,
    PutOff { until: DateTime<Utc> },
    Free,
}

pub async fn detail(tx: &mut TenantTx, id: ReviewId) -> Result<Option<Detail>> {
    let row = sqlx::query!(
        r#"SELECT v.pull_request_id, v.base_ref, v.stage AS "stage: Stage", v.calls,
                  v.progress AS "progress: Json<Progress>", v.report AS "report: Json<Report>",
                  v.asked_at, v.reported_at, v.finished_at, p.lease IS NOT NULL AS "is_leased!",
                  CASE WHEN p.busy_until > now() THEN p.busy_until END AS busy_until
           FROM reviews v JOIN pull_requests p ON (p.org_id, p.id) = (v.org_id, v.pull_request_id)
           WHERE v.org_id = $1 AND v.id = $2"#,
        tx.org_id().0,
        id.0,
    )
    .map(|row| Detail {
        pull: row.pull_request_id.into(),
        base_ref: row.base_ref,
        stage: row.stage,
        turn: match row.busy_until {
            Some(_) if row.is_leased => Turn::Taken,
            Some(until) => Turn::PutOff { until },
            None => Turn::Free,
        },
        progress: row.progress.map(|progress| progress.0).unwrap_or_default(),
        calls: row.calls,
        report: row.report.map(|report| report.0),
        asked_at: row.asked_at,
        reported_at: row.reported_at,
        finished_at: row.finished_at,
    });
    Ok(row.fetch_optional(tx.conn()).await?)
}
