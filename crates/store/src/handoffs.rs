//! Links with which an admin asks an owner on GitHub to connect an installation.
//!
//! Invariant: a link works only while the one who made it could connect an installation too.

use chrono::{DateTime, Utc};
use domain::{OrgId, UserId};

use crate::{Result, TenantTx};

/// Who made a link.
pub struct Sender {
    pub name: String,
    pub email: String,
}

/// Voids the user's earlier link.
pub async fn put(
    tx: &mut TenantTx,
    user_id: UserId,
    token_hash: &[u8],
    expires_at: DateTime<Utc>,
) -> Result<()> {
    sqlx::query!(
        "INSERT INTO handoffs (org_id, user_id, token_hash, expires_at) VALUES ($1, $2, $3, $4)
         ON CONFLICT (org_id, user_id) DO UPDATE SET token_hash = $3, expires_at = $4",
        tx.org_id() as OrgId,
        user_id as UserId,
        token_hash,
        expires_at,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

pub async fn find(
    tx: &mut TenantTx,
    token_hash: &[u8],
    now: DateTime<Utc>,
) -> Result<Option<Sender>> {
    let query = sqlx::query_as!(
        Sender,
        "SELECT u.name, u.email FROM handoffs h
         JOIN memberships USING (org_id, user_id)
         JOIN users u ON u.id = user_id
         JOIN organizations o ON o.id = org_id
         WHERE org_id = $1 AND token_hash = $2 AND expires_at > $3
           AND role >= 'admin' AND u.suspended_at IS NULL AND o.suspended_at IS NULL
         FOR UPDATE OF h",
        tx.org_id() as OrgId,
        token_hash,
        now,
    );
    Ok(query.fetch_optional(tx.conn()).await?)
}

/// Of two transactions that spend one link, the second finds none.
pub async fn spend(
    tx: &mut TenantTx,
    token_hash: &[u8],
    now: DateTime<Utc>,
) -> Result<Option<Sender>> {
    let sender = find(tx, token_hash, now).await?;
    sqlx::query!(
        "DELETE FROM handoffs WHERE org_id = $1 AND token_hash = $2",
        tx.org_id() as OrgId,
        token_hash,
    )
    .execute(tx.conn())
    .await?;
    Ok(sender)
}
