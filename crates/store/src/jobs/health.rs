//! How the queue and its workers are doing. Times are by the database's clock.

use chrono::{DateTime, Utc};

use super::Job;
use super::shift::PRESUMED_DEAD_AFTER;
use crate::{Db, Result};

/// The jobs of one kind, over all tenants.
#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Backlog {
    /// A [`super::Job::NAME`].
    pub kind: String,
    /// Due, and not yet taken by a worker.
    pub waiting: i64,
    /// When the job that has waited longest fell due.
    pub waiting_since: Option<DateTime<Utc>>,
    pub running: i64,
    /// Not due yet: scheduled for later, or between attempts.
    pub delayed: i64,
    /// Out of attempts.
    pub failed: i64,
}

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Worker {
    pub id: String,
    pub started_at: DateTime<Utc>,
    pub last_heartbeat_at: DateTime<Utc>,
    /// A silent worker stays listed until a live one takes its jobs back.
    pub is_alive: bool,
    pub jobs_held: i64,
}

/// One for each kind that has a job, ordered by kind.
pub async fn backlog(db: &Db) -> Result<Vec<Backlog>> {
    let query = sqlx::query_as(
        "SELECT identifier AS kind,
                count(*) FILTER (WHERE is_available AND run_at <= now()) AS waiting,
                min(run_at) FILTER (WHERE is_available AND run_at <= now()) AS waiting_since,
                count(locked_at) AS running,
                count(*) FILTER (WHERE is_available AND run_at > now()) AS delayed,
                count(last_error) FILTER (WHERE NOT is_available AND locked_at IS NULL) AS failed
         FROM graphile_worker._private_jobs
         JOIN graphile_worker._private_tasks task ON task.id = task_id
         GROUP BY identifier ORDER BY identifier",
    );
    Ok(query.fetch_all(&db.pool).await?)
}

/// Those that take jobs of kind `J`, oldest first. One that has not said what it takes is listed.
pub async fn workers<J: Job>(db: &Db) -> Result<Vec<Worker>> {
    let query = sqlx::query_as(
        "SELECT id, started_at, last_heartbeat_at, last_heartbeat_at > now() - $1 AS is_alive,
                coalesce(held, 0) AS jobs_held
         FROM graphile_worker._private_workers
         LEFT JOIN (SELECT locked_by, count(*) AS held FROM graphile_worker._private_jobs
                    WHERE locked_by IS NOT NULL GROUP BY locked_by) jobs ON locked_by = id
         WHERE metadata IS NULL OR metadata ? $2
         ORDER BY started_at, id",
    );
    Ok(query.bind(PRESUMED_DEAD_AFTER).bind(J::NAME).fetch_all(&db.pool).await?)
}
