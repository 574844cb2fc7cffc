//! How long a tenant's code is kept, and taking it out of what is older.
//!
//! Invariant: what an open pull request's check rests on stays whole: its ledger, and the report
//! of its latest attempt. A suspended organization has none open, since we would not hear it close.

use chrono::TimeDelta;
use domain::{Ledger, Report};
use sqlx::types::Json;

use crate::{Db, Result, TenantTx};

/// The default, which an organization can only lower.
pub const MOST_DAYS: u8 = 30;
const BATCH: i64 = 50;

pub async fn code_days(tx: &mut TenantTx) -> Result<u8> {
    let org = tx.org_id();
    let days = sqlx::query_scalar!("SELECT code_days FROM organizations WHERE id = $1", org.0);
    Ok(days.fetch_optional(tx.conn()).await?.unwrap_or(0) as u8)
}

pub async fn set_code_days(tx: &mut TenantTx, days: u8) -> Result<()> {
    let (org, days) = (tx.org_id(), i16::from(days));
    sqlx::query!("UPDATE organizations SET code_days = $2 WHERE id = $1", org.0, days)
        .execute(tx.conn())
        .await?;
    Ok(())
}

/// Of all the workers that ask within `interval`, one is told yes.
pub async fn take_turn(db: &Db, interval: TimeDelta) -> Result<bool> {
    let claim = sqlx::query!(
        "UPDATE workspace SET pruned_at = now() WHERE pruned_at <= now() - make_interval(secs => $1)",
        interval.as_seconds_f64(),
    );
    Ok(claim.execute(&db.pool).await?.rows_affected() == 1)
}

/// Takes the code out of some attempts that ended over `days` ago. Returns how many.
pub async fn expire_reports(tx: &mut TenantTx, days: u8) -> Result<usize> {
    let org = tx.org_id();
    // A turn writes back the report and ledger that it began with, so a leased row must wait.
    let due = sqlx::query!(
        r#"SELECT v.id, v.pull_request_id, v.report AS "report!: Json<Report>",
                  CASE WHEN is_latest THEN p.ledger END AS "ledger: Json<Ledger>"
           FROM reviews v
           JOIN pull_requests p ON (p.org_id, p.id) = (v.org_id, v.pull_request_id)
           JOIN repositories r ON (r.org_id, r.id) = (p.org_id, p.repository_id),
           LATERAL (SELECT NOT EXISTS (
               SELECT FROM reviews WHERE org_id = $1 AND pull_request_id = p.id
                                     AND started_at > v.started_at) AS is_latest) latest
           WHERE v.org_id = $1 AND v.holds_code AND v.stage = 'finished' AND p.lease IS NULL
             AND v.finished_at <= now() - make_interval(days => $2)
             AND NOT (is_latest AND p.open AND r.removed_at IS NULL
                      AND (SELECT suspended_at IS NULL FROM organizations WHERE id = $1))
           ORDER BY v.finished_at LIMIT $3 FOR NO KEY UPDATE OF p SKIP LOCKED"#,
        org.0,
        i32::from(days),
        BATCH,
    );
    let due = due.fetch_all(tx.conn()).await?;
    let count = due.len();
    for row in due {
        let report = Report { result: row.report.0.result.without_code(), ..row.report.0 };
        let ledger = row.ledger.map(|ledger| serde_json::to_string(&ledger.0.without_code()));
        sqlx::query!(
            "WITH review AS (
                 UPDATE reviews SET report = $3::text::json, progress = NULL, holds_code = false
                 WHERE org_id = $1 AND id = $2)
             UPDATE pull_requests SET ledger = $5::text::json
             WHERE org_id = $1 AND id = $4 AND $5::text IS NOT NULL",
            org.0,
            row.id,
            serde_json::to_string(&report)?,
            row.pull_request_id,
            ledger.transpose()?,
        )
        .execute(tx.conn())
        .await?;
    }
    Ok(count)
}
