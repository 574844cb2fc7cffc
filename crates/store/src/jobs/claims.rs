//! Finds whose jobs are due, and takes some of them.
//!
//! graphile_worker takes jobs oldest first, whoever's they are, so these two queries are ours. A
//! job is the tenant's whom its payload names as `org`. They order by tenant even where there is
//! only one, since under row security Postgres would otherwise sort the whole line.
//!
//! Invariant: the cost follows the number of tenants that wait, and not the length of their lines.

use chrono::{DateTime, Utc};
use graphile_worker::DbJob;
use sqlx::PgPool;

use crate::Result;

/// A plan is kept, and one that was made for an empty queue must still suit a long one.
pub(super) const BY_INDEX_ONLY: &str =
    "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; SET jit = off";

/// One tenant's due jobs of one kind.
#[derive(Debug, sqlx::FromRow)]
pub(super) struct Line {
    pub kind: i32,
    /// Empty for jobs that are nobody's.
    pub tenant: String,
    /// When the first fell due.
    pub since: DateTime<Utc>,
    pub length: i64,
}

/// Leaps through the index from one tenant to the next. No line is counted past `longest`.
pub(super) async fn lines(pool: &PgPool, kinds: &[i32], longest: usize) -> Result<Vec<Line>> {
    let query = sqlx::query_as(
        "WITH RECURSIVE due AS NOT MATERIALIZED (
             SELECT task_id, coalesce(payload ->> 'org', '') AS tenant, run_at
             FROM graphile_worker._private_jobs WHERE is_available AND run_at <= now()
         ), lines (kind, tenant, since) AS (
             SELECT kind, first.* FROM unnest($1::int[]) kind, LATERAL (
                 SELECT tenant, run_at FROM due WHERE task_id = kind
                 ORDER BY tenant, run_at LIMIT 1) first
             UNION ALL
             SELECT kind, next.* FROM lines, LATERAL (
                 SELECT tenant, run_at FROM due WHERE task_id = kind AND due.tenant > lines.tenant
                 ORDER BY tenant, run_at LIMIT 1) next
         )
         SELECT *, (SELECT count(*) FROM (
             SELECT FROM due WHERE task_id = kind AND due.tenant = lines.tenant
             ORDER BY due.tenant, run_at LIMIT $2) counted) AS length
         FROM lines",
    );
    Ok(query.bind(kinds).bind(longest as i64).fetch_all(pool).await?)
}

/// Takes so many from the head of each line, or fewer if another worker was quicker.
pub(super) async fn take(
    pool: &PgPool,
    worker_id: &str,
    portions: &[(&Line, usize)],
) -> Result<Vec<DbJob>> {
    let query = sqlx::query_as(
        "UPDATE graphile_worker._private_jobs
         SET attempts = attempts + 1, locked_by = $1, locked_at = now()
         WHERE id = ANY(ARRAY(
             SELECT id FROM unnest($2::int[], $3::text[], $4::bigint[]) line (kind, tenant, portion),
             LATERAL (
                 SELECT id FROM graphile_worker._private_jobs
                 WHERE is_available AND run_at <= now() AND task_id = kind
                   AND coalesce(payload ->> 'org', '') = tenant
                 ORDER BY coalesce(payload ->> 'org', ''), run_at
                 LIMIT portion FOR UPDATE SKIP LOCKED) head))
         RETURNING *",
    )
    .bind(worker_id)
    .bind(Vec::from_iter(portions.iter().map(|(line, _)| line.kind)))
    .bind(Vec::from_iter(portions.iter().map(|(line, _)| line.tenant.as_str())))
    .bind(Vec::from_iter(portions.iter().map(|(_, portion)| *portion as i64)));
    Ok(query.fetch_all(pool).await?)
}
