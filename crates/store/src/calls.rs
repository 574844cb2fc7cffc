//! Model calls: the money held for them, and their saved replies.

use domain::{PullRequestId, ReviewId, Usd};
use serde_json::Value;

use crate::{Result, TenantTx};

/// A reservation that is never settled stays spent: the provider may have billed the call.
pub async fn reserve(tx: &mut TenantTx, review: ReviewId, worst: Usd) -> Result<()> {
    charge(tx, review, worst.micros() as i64, 1).await
}

pub async fn settle(tx: &mut TenantTx, review: ReviewId, reserved: Usd, cost: Usd) -> Result<()> {
    charge(tx, review, cost.micros() as i64 - reserved.micros() as i64, 0).await
}

async fn charge(tx: &mut TenantTx, review: ReviewId, micros: i64, calls: i32) -> Result<()> {
    let org = tx.org_id();
    sqlx::query!(
        "UPDATE reviews SET spent = spent + $3, calls = calls + $4 WHERE org_id = $1 AND id = $2",
        org.0,
        review.0,
        micros,
        calls,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

pub async fn saved(tx: &mut TenantTx, pull: PullRequestId, key: &str) -> Result<Option<Value>> {
    let org = tx.org_id();
    let reply = sqlx::query_scalar!(
        "SELECT reply FROM saved_calls WHERE org_id = $1 AND pull_request_id = $2 AND key = $3",
        org.0,
        pull.0,
        key,
    );
    Ok(reply.fetch_optional(tx.conn()).await?)
}

pub async fn save(tx: &mut TenantTx, pull: PullRequestId, key: &str, reply: &Value) -> Result<()> {
    let org = tx.org_id();
    sqlx::query!(
        "INSERT INTO saved_calls (org_id, pull_request_id, key, reply)
         VALUES ($1, $2, $3, $4::text::json) ON CONFLICT DO NOTHING",
        org.0,
        pull.0,
        key,
        reply.to_string(),
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Forgets the calls with these keys or, with `None`, all of a pull request's.
pub async fn forget(tx: &mut TenantTx, pull: PullRequestId, keys: Option<&[String]>) -> Result<()> {
    let org = tx.org_id();
    sqlx::query!(
        "DELETE FROM saved_calls
         WHERE org_id = $1 AND pull_request_id = $2 AND ($3::text[] IS NULL OR key = ANY($3))",
        org.0,
        pull.0,
        keys,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Replies quote the customer's code, so they are kept no longer than they are likely to help.
pub async fn prune(tx: &mut TenantTx) -> Result<()> {
    let org = tx.org_id();
    sqlx::query!(
        "DELETE FROM saved_calls WHERE org_id = $1 AND saved_at < now() - interval '7 days'",
        org.0,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}
