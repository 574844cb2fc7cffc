//! Invitations to join an organization, one for each address, stored by the hash of their token.

use chrono::{DateTime, Utc};
use domain::{OrgId, Role, UserId};

use crate::{GlobalTx, Result, TenantTx};

pub struct NewInvitation<'a> {
    pub email: &'a str,
    pub role: Role,
    pub token_hash: &'a [u8],
    pub sender_id: UserId,
    pub sent_at: DateTime<Utc>,
    pub expires_at: DateTime<Utc>,
}

/// As the organization sees it. It may have run out.
#[derive(Debug)]
pub struct Sent {
    pub email: String,
    pub role: Role,
    pub sender_name: String,
    pub sent_at: DateTime<Utc>,
    pub expires_at: DateTime<Utc>,
}

/// As the invited person sees it. It can be accepted now.
#[derive(Debug)]
pub struct Invitation {
    pub org_id: OrgId,
    pub org_slug: String,
    pub org_name: String,
    pub requires_mfa: bool,
    pub email: String,
    pub role: Role,
    pub sender_email: String,
    pub token_hash: Vec<u8>,
}

/// Voids the last invitation to the same address.
pub async fn put(tx: &mut TenantTx, new: &NewInvitation<'_>) -> Result<()> {
    sqlx::query!(
        "INSERT INTO invitations (org_id, email, role, token_hash, sender_id, sent_at, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7)
         ON CONFLICT (org_id, email)
         DO UPDATE SET role = $3, token_hash = $4, sender_id = $5, sent_at = $6, expires_at = $7",
        tx.org_id() as OrgId,
        new.email,
        new.role as Role,
        new.token_hash,
        new.sender_id as UserId,
        new.sent_at,
        new.expires_at,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Newest first.
pub async fn list(tx: &mut TenantTx) -> Result<Vec<Sent>> {
    let query = sqlx::query_as!(
        Sent,
        r#"SELECT i.email, role AS "role: Role", name AS sender_name, sent_at, expires_at
           FROM invitations i JOIN users ON id = sender_id
           WHERE org_id = $1 ORDER BY sent_at DESC, i.email"#,
        tx.org_id() as OrgId,
    );
    Ok(query.fetch_all(tx.conn()).await?)
}

/// Crosses tenants.
pub async fn with_token(
    tx: &mut GlobalTx,
    token_hash: &[u8],
    now: DateTime<Utc>,
) -> Result<Option<Invitation>> {
    Ok(matching(tx, Some(token_hash), None, now).await?.pop())
}

/// Crosses tenants.
pub async fn to(tx: &mut GlobalTx, email: &str, now: DateTime<Utc>) -> Result<Vec<Invitation>> {
    matching(tx, None, Some(email), now).await
}

async fn matching(
    tx: &mut GlobalTx,
    token_hash: Option<&[u8]>,
    email: Option<&str>,
    now: DateTime<Utc>,
) -> Result<Vec<Invitation>> {
    let query = sqlx::query_as!(
        Invitation,
        r#"SELECT o.id AS "org_id: OrgId", slug AS org_slug, o.name AS org_name, requires_mfa,
                  i.email AS "email!", role AS "role!: Role", sender.email AS sender_email,
                  token_hash AS "token_hash!"
           FROM invitations_matching($1, $2) i
           JOIN organizations o ON o.id = org_id AND o.suspended_at IS NULL
           JOIN users sender ON sender.id = sender_id AND sender.suspended_at IS NULL
           WHERE expires_at > $3 ORDER BY sent_at DESC, slug"#,
        token_hash,
        email,
        now,
    );
    Ok(query.fetch_all(tx.conn()).await?)
}

/// Returns whether there was one.
pub async fn delete(tx: &mut TenantTx, email: &str) -> Result<bool> {
    let org = tx.org_id();
    let query =
        sqlx::query!("DELETE FROM invitations WHERE org_id = $1 AND email = $2", org.0, email);
    Ok(query.execute(tx.conn()).await?.rows_affected() == 1)
}

pub async fn delete_sent_by(tx: &mut TenantTx, sender: UserId) -> Result<()> {
    let org = tx.org_id();
    sqlx::query!("DELETE FROM invitations WHERE org_id = $1 AND sender_id = $2", org.0, sender.0)
        .execute(tx.conn())
        .await?;
    Ok(())
}
