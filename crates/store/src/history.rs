//! Reads past attempts for people.

use chrono::{DateTime, Utc};
use domain::verdict::Conclusion;
use domain::{ReviewId, Sha, Trigger, Usd};
use serde::Serialize;

use crate::{Result, TenantTx};

#[derive(Debug, Clone, Serialize)]
pub struct Attempt {
    pub id: ReviewId,
    pub started_at: DateTime<Utc>,
    /// `owner/name`.
    pub repository: String,
    pub number: u64,
    pub head: Sha,
    pub trigger: Trigger,
    /// `None` while it is running.
    pub outcome: Option<String>,
    pub reason: Option<String>,
    pub conclusion: Option<Conclusion>,
    /// As counted against the ceiling.
    pub spent_usd: Usd,
    /// Why GitHub would not take the outcome.
    pub unpublished: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Filter {
    /// A repository's name, in any letter case.
    pub repository: Option<String>,
    pub number: Option<u64>,
}

/// Newest first.
pub async fn list(tx: &mut TenantTx, filter: &Filter, limit: u32) -> Result<Vec<Attempt>> {
    let org = tx.org_id();
    let rows = sqlx::query!(
        r#"SELECT v.id, v.started_at, r.owner, r.name, p.number, v.head AS "head: Sha",
                  v.trigger AS "trigger: Trigger", v.outcome, v.reason,
                  v.conclusion AS "conclusion: Conclusion", v.spent, v.unpublished
           FROM reviews v
           JOIN pull_requests p ON (p.org_id, p.id) = (v.org_id, v.pull_request_id)
           JOIN repositories r ON (r.org_id, r.id) = (v.org_id, v.repository_id)
           WHERE v.org_id = $1 AND ($2::text IS NULL OR lower(r.name) = lower($2))
             AND ($3::bigint IS NULL OR p.number = $3)
           ORDER BY v.started_at DESC LIMIT $4"#,
        org.0,
        filter.repository,
        filter.number.map(|number| number as i64),
        i64::from(limit),
    )
    .map(|row| Attempt {
        id: row.id.into(),
        started_at: row.started_at,
        repository: format!("{}/{}", row.owner, row.name),
        number: row.number as u64,
        head: row.head,
        trigger: row.trigger,
        outcome: row.outcome,
        reason: row.reason,
        conclusion: row.conclusion,
        spent_usd: Usd::from_micros(row.spent as u64),
        unpublished: row.unpublished,
    });
    Ok(rows.fetch_all(tx.conn()).await?)
}
