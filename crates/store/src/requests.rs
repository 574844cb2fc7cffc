//! A pull request's inbox.

use domain::{PullRequestId, RepoId, Request, ReviewId, Usd};
use sqlx::types::Json;

use crate::jobs::{self, TendPull};
use crate::{Result, TenantTx, notify, pulls, traceparent};

/// Carries the id of a pull request that has a new request, to the worker that is busy with it.
pub const CHANNEL: &str = "pull_requests";

#[derive(Debug, Clone)]
pub struct Waiting {
    pub id: RequestId,
    pub request: Request,
    /// Its asker is allowed to command, and has been told that it was heard.
    pub accepted: bool,
    /// The attempt that has taken it on.
    pub review: Option<ReviewId>,
    /// On its answer, by earlier tries.
    pub spent: Usd,
    /// It has been carried out, and this may or may not have been posted.
    pub reply: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequestId(pub(crate) i64);

/// Adds a request and wakes a worker. A comment counts once, however it reaches us.
pub async fn send(
    tx: &mut TenantTx,
    repository: RepoId,
    number: u64,
    request: &Request,
) -> Result<()> {
    // This takes the row lock under which leases and jobs change.
    let pull = pulls::ensure(tx, repository, number).await?;
    if add(tx, pull, request).await?.is_some() {
        let org = tx.org_id();
        traceparent::hand_on(tx, pull).await?;
        jobs::enqueue(tx, &TendPull { org, pull }).await?;
        notify(tx, CHANNEL, &pull.to_string()).await?;
    }
    Ok(())
}

/// For the holder of the lease, which needs no waking.
pub async fn add(
    tx: &mut TenantTx,
    pull: PullRequestId,
    request: &Request,
) -> Result<Option<Waiting>> {
    let org = tx.org_id();
    let id = sqlx::query_scalar!(
        "INSERT INTO requests (org_id, pull_request_id, request) VALUES ($1, $2, $3)
         ON CONFLICT DO NOTHING RETURNING id",
        org.0,
        pull.0,
        Json(request) as _,
    );
    let id = id.fetch_optional(tx.conn()).await?.map(RequestId);
    Ok(id.map(|id| Waiting {
        id,
        request: request.clone(),
        accepted: false,
        review: None,
        spent: Usd::ZERO,
        reply: None,
    }))
}

/// Oldest first.
pub async fn waiting(tx: &mut TenantTx, pull: PullRequestId) -> Result<Vec<Waiting>> {
    let org = tx.org_id();
    let rows = sqlx::query!(
        r#"SELECT id, request AS "request: Json<Request>", stage = 'accepted' AS "accepted!", review_id,
                  spent, reply
           FROM requests WHERE org_id = $1 AND pull_request_id = $2 AND stage <> 'done' ORDER BY id"#,
        org.0,
        pull.0,
    )
    .map(|row| Waiting {
        id: RequestId(row.id),
        request: row.request.0,
        accepted: row.accepted,
        review: row.review_id.map(ReviewId),
        spent: Usd::from_micros(row.spent as u64),
        reply: row.reply,
    });
    Ok(rows.fetch_all(tx.conn()).await?)
}

/// Marks requests as accepted and, with `review`, as answered by that attempt.
pub async fn accept(tx: &mut TenantTx, ids: &[RequestId], review: Option<ReviewId>) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    let org = tx.org_id();
    sqlx::query!(
        "UPDATE requests SET stage = 'accepted', review_id = $3 WHERE org_id = $1 AND id = ANY($2)",
        org.0,
        &numbers(ids),
        review.map(|id| id.0),
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Saves what a request has turned into, and its reply.
pub async fn save(tx: &mut TenantTx, waiting: &Waiting) -> Result<()> {
    sqlx::query!(
        "UPDATE requests SET request = $3, reply = $4 WHERE org_id = $1 AND id = $2",
        tx.org_id().0,
        waiting.id.0,
        Json(&waiting.request) as _,
        waiting.reply,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Of one that came from a comment, only which comment is kept, and none of what was said.
pub async fn finish(tx: &mut TenantTx, ids: &[RequestId]) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    let org = tx.org_id();
    sqlx::query!(
        "WITH forgotten AS (
             DELETE FROM requests WHERE org_id = $1 AND id = ANY($2) AND NOT request ? 'origin')
         UPDATE requests
         SET stage = 'done', reply = NULL, request = jsonb_build_object('origin', request -> 'origin')
         WHERE org_id = $1 AND id = ANY($2) AND request ? 'origin'",
        org.0,
        &numbers(ids),
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

fn numbers(ids: &[RequestId]) -> Vec<i64> {
    ids.iter().map(|id| id.0).collect()
}
