//! Jobs whose last attempt failed, and what an operator can do about them.

use std::fmt;

use chrono::{DateTime, Utc};
use sqlx::QueryBuilder;

use crate::paging::{Cursor, Slice};
use crate::{GlobalTx, Result};

const FAILURES: &str = "
    SELECT id, left(last_error, 2000) AS error, attempts, max_attempts,
           (SELECT identifier FROM graphile_worker._private_tasks t WHERE t.id = task_id) AS kind,
           (SELECT slug FROM organizations o WHERE o.id = (payload ->> 'org')::uuid) AS org_slug,
           CASE WHEN is_available THEN run_at END AS next_attempt_at
    FROM graphile_worker._private_jobs WHERE last_error IS NOT NULL AND locked_at IS NULL";

#[derive(Debug, sqlx::FromRow)]
pub struct Failure {
    pub id: i64,
    pub kind: String,
    /// The short name of the tenant whose job it is.
    pub org_slug: Option<String>,
    pub error: String,
    pub attempts: i16,
    pub max_attempts: i16,
    /// `None` once it is out of attempts.
    pub next_attempt_at: Option<DateTime<Utc>>,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.id)
    }
}

pub async fn list(tx: &mut GlobalTx, cursor: Cursor<i64>) -> Result<Slice<Failure, i64>> {
    cursor.fetch(tx, QueryBuilder::new(FAILURES)).await
}

/// No worker takes the job until the transaction ends.
pub async fn lock(tx: &mut GlobalTx, id: i64) -> Result<Option<Failure>> {
    let mut query = QueryBuilder::new(FAILURES);
    query.push(" AND id = ").push_bind(id).push(" FOR UPDATE");
    Ok(query.build_query_as().fetch_optional(tx.conn()).await?)
}

/// As [`lock`], for all of them.
pub async fn lock_all(tx: &mut GlobalTx) -> Result<Vec<Failure>> {
    let mut query = QueryBuilder::new(FAILURES);
    Ok(query.push(" ORDER BY id FOR UPDATE").build_query_as().fetch_all(tx.conn()).await?)
}

/// Makes the job due, with all of its attempts.
pub async fn retry(tx: &mut GlobalTx, job: &Failure) -> Result<()> {
    let query = sqlx::query(
        "UPDATE graphile_worker._private_jobs SET attempts = 0, run_at = now(), last_error = NULL
         WHERE id = $1",
    );
    query.bind(job.id).execute(tx.conn()).await?;
    Ok(())
}

pub async fn discard(tx: &mut GlobalTx, job: &Failure) -> Result<()> {
    let query = sqlx::query("DELETE FROM graphile_worker._private_jobs WHERE id = $1");
    query.bind(job.id).execute(tx.conn()).await?;
    Ok(())
}

/// Forgets the jobs that ran out of attempts two weeks ago.
pub async fn prune(tx: &mut GlobalTx) -> Result<()> {
    let query = sqlx::query(
        "DELETE FROM graphile_worker._private_jobs
         WHERE attempts >= max_attempts AND locked_at IS NULL
           AND updated_at < now() - interval '14 days'",
    );
    query.execute(tx.conn()).await?;
    Ok(())
}
