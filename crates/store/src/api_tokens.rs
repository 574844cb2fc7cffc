//! An organization's tokens for the JSON API. Only their hashes are stored.

use chrono::{DateTime, Utc};
use domain::TokenId;

use crate::{Result, TenantTx};

/// Stored by name, so a variant must keep its name across releases.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray,
)]
pub enum Scope {
    #[strum(serialize = "reviews:read")]
    ReadReviews,
    #[strum(serialize = "reviews:write")]
    StartReviews,
    #[strum(serialize = "feedback:write")]
    GiveFeedback,
    #[strum(serialize = "usage:read")]
    ReadUsage,
}

#[derive(Debug, Clone)]
pub struct ApiToken {
    pub id: TokenId,
    pub name: String,
    pub last_four: String,
    /// The names of [`Scope`]s, perhaps of another release.
    pub scopes: Vec<String>,
    pub created_by: String,
    pub created_at: DateTime<Utc>,
    pub expires_at: Option<DateTime<Utc>>,
    pub last_used_at: Option<DateTime<Utc>>,
    /// Requests within the minute of `last_used_at`.
    pub uses: i32,
}

impl ApiToken {
    pub fn allows(&self, scope: Scope) -> bool {
        self.scopes.contains(&scope.to_string())
    }
}

/// Fails with [`crate::Error::Taken`] if another has its name.
pub async fn add(tx: &mut TenantTx, token: &ApiToken, hash: &[u8]) -> Result<()> {
    let query = sqlx::query!(
        "INSERT INTO api_tokens
             (org_id, id, name, token_hash, last_four, scopes, created_by, created_at, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        tx.org_id().0,
        token.id.0,
        token.name,
        hash,
        token.last_four,
        &token.scopes,
        token.created_by,
        token.created_at,
        token.expires_at,
    );
    query.execute(tx.conn()).await.map_err(crate::error::taken)?;
    Ok(())
}

/// Newest first, the expired ones too.
pub async fn list(tx: &mut TenantTx) -> Result<Vec<ApiToken>> {
    let query = sqlx::query_as!(
        ApiToken,
        "SELECT id, name, last_four, scopes, created_by, created_at, expires_at, last_used_at, uses
         FROM api_tokens WHERE org_id = $1 ORDER BY id DESC",
        tx.org_id().0,
    );
    Ok(query.fetch_all(tx.conn()).await?)
}

/// Counts a request. `None` if there is no such token, or it has expired.
pub async fn note_use(
    tx: &mut TenantTx,
    hash: &[u8],
    now: DateTime<Utc>,
) -> Result<Option<ApiToken>> {
    // Replicas' clocks differ a little, and a slow one must not start the count again.
    let query = sqlx::query_as!(
        ApiToken,
        "UPDATE api_tokens SET last_used_at = greatest(last_used_at, $3),
             uses = CASE WHEN last_used_at >= date_trunc('minute', $3::timestamptz) THEN uses + 1 ELSE 1 END
         WHERE org_id = $1 AND token_hash = $2 AND (expires_at IS NULL OR expires_at > $3)
         RETURNING id, name, last_four, scopes, created_by, created_at, expires_at, last_used_at, uses",
        tx.org_id().0,
        hash,
        now,
    );
    Ok(query.fetch_optional(tx.conn()).await?)
}

/// Returns its name, if there was such a token.
pub async fn delete(tx: &mut TenantTx, id: TokenId) -> Result<Option<String>> {
    let query = sqlx::query_scalar!(
        "DELETE FROM api_tokens WHERE org_id = $1 AND id = $2 RETURNING name",
        tx.org_id().0,
        id.0,
    );
    Ok(query.fetch_optional(tx.conn()).await?)
}
