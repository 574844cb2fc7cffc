//! A tenant's unfinished work and recent failures.

use chrono::{DateTime, Utc};
use domain::ReviewId;

use super::Status;
use crate::{Result, TenantTx};

/// Counted in pull requests.
#[derive(Debug, Clone)]
pub struct Work {
    pub running: i64,
    /// Due, and with no worker.
    pub waiting: i64,
    /// Until a retry or the end of a rate limit.
    pub put_off: i64,
    /// When the oldest of all three began.
    pub since: Option<DateTime<Utc>>,
    /// When the one that has waited longest fell due.
    pub waiting_since: Option<DateTime<Utc>>,
}

pub async fn work(tx: &mut TenantTx) -> Result<Work> {
    let work = sqlx::query_as!(
        Work,
        r#"SELECT count(*) FILTER (WHERE is_busy AND is_leased) AS "running!",
                  count(*) FILTER (WHERE NOT is_busy) AS "waiting!",
                  count(*) FILTER (WHERE is_busy AND NOT is_leased) AS "put_off!",
                  min(since) AS since,
                  min(greatest(since, busy_until)) FILTER (WHERE NOT is_busy) AS waiting_since
           FROM (SELECT pull_request_id, min(since) AS since FROM work_left
                 WHERE org_id = $1 GROUP BY pull_request_id) w,
           LATERAL (SELECT busy_until, busy_until > now() AS is_busy, lease IS NOT NULL AS is_leased
                    FROM pull_requests WHERE org_id = $1 AND id = w.pull_request_id LIMIT 1) p"#,
        tx.org_id().0,
    );
    Ok(work.fetch_one(tx.conn()).await?)
}

/// An attempt that failed, read only a part, or could not be published.
#[derive(Debug, Clone)]
pub struct Trouble {
    pub id: ReviewId,
    pub started_at: DateTime<Utc>,
    /// `owner/name`.
    pub repository: String,
    pub number: i64,
    pub status: Status,
    pub is_unpublished: bool,
    pub cause: String,
}

/// Newest first.
pub async fn troubles(tx: &mut TenantTx, since: DateTime<Utc>, limit: i64) -> Result<Vec<Trouble>> {
    let troubles = sqlx::query_as!(
        Trouble,
        r#"SELECT id, started_at, number, status AS "status: Status",
                  unpublished IS NOT NULL AS "is_unpublished!",
                  coalesce(unpublished, message, '') AS "cause!",
                  (SELECT owner || '/' || name FROM repositories
                   WHERE org_id = $1 AND id = v.repository_id) AS "repository!"
           FROM reviews v
           WHERE org_id = $1 AND started_at > $2
             AND (status IN ('failed', 'partial') OR unpublished IS NOT NULL)
           ORDER BY started_at DESC LIMIT $3"#,
        tx.org_id().0,
        since,
        limit,
    );
    Ok(troubles.fetch_all(tx.conn()).await?)
}
