//! One-time links, stored by the hash of their token.

use chrono::{DateTime, Utc};
use domain::UserId;

use crate::{GlobalTx, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "link_purpose", rename_all = "snake_case")]
pub enum Purpose {
    SignUp,
    Reset,
    NewAddress,
    Operator,
}

#[derive(Debug, Default)]
pub struct Link {
    pub user_id: Option<UserId>,
    /// Where it was sent.
    pub email: String,
    pub return_to: Option<String>,
}

/// Voids the last link of this purpose for the same user or, with no user, the same address.
pub async fn put(
    tx: &mut GlobalTx,
    purpose: Purpose,
    token_hash: &[u8],
    link: &Link,
    expires_at: DateTime<Utc>,
) -> Result<()> {
    sqlx::query!(
        "INSERT INTO links (purpose, token_hash, user_id, email, return_to, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6)
         ON CONFLICT (purpose, coalesce(user_id::text, email))
         DO UPDATE SET token_hash = $2, email = $4, return_to = $5, expires_at = $6",
        purpose as Purpose,
        token_hash,
        link.user_id as Option<UserId>,
        link.email,
        link.return_to,
        expires_at,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

pub async fn find(
    tx: &mut GlobalTx,
    purpose: Purpose,
    token_hash: &[u8],
    now: DateTime<Utc>,
) -> Result<Option<Link>> {
    let query = sqlx::query_as!(
        Link,
        r#"SELECT user_id AS "user_id: UserId", email, return_to FROM links
           WHERE purpose = $1 AND token_hash = $2 AND expires_at > $3"#,
        purpose as Purpose,
        token_hash,
        now,
    );
    Ok(query.fetch_optional(tx.conn()).await?)
}

/// Of two transactions that spend one link, only one is told that it did.
pub async fn spend(tx: &mut GlobalTx, token_hash: &[u8]) -> Result<bool> {
    let query = sqlx::query!("DELETE FROM links WHERE token_hash = $1", token_hash);
    Ok(query.execute(tx.conn()).await?.rows_affected() == 1)
}

pub async fn void_all(tx: &mut GlobalTx, user_id: UserId) -> Result<()> {
    sqlx::query!("DELETE FROM links WHERE user_id = $1", user_id as UserId)
        .execute(tx.conn())
        .await?;
    Ok(())
}

pub async fn prune(tx: &mut GlobalTx, now: DateTime<Utc>) -> Result<u64> {
    let query = sqlx::query!("DELETE FROM links WHERE expires_at <= $1", now);
    Ok(query.execute(tx.conn()).await?.rows_affected())
}
