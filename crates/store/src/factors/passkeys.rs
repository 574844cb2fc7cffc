//! Passkeys and security keys. Only their public halves ever reach us.

use chrono::{DateTime, Utc};
use domain::{PasskeyId, UserId};
use serde_json::Value;

use crate::{GlobalTx, Result};

#[derive(Debug, Clone)]
pub struct Passkey {
    pub id: PasskeyId,
    pub name: String,
    /// The authenticator's own name for it.
    pub credential_id: Vec<u8>,
    /// The public key and the signature counter, as the WebAuthn library wrote them.
    pub credential: Value,
    pub created_at: DateTime<Utc>,
    pub last_used_at: Option<DateTime<Utc>>,
}

/// Oldest first.
pub async fn list(tx: &mut GlobalTx, user_id: UserId) -> Result<Vec<Passkey>> {
    let query = sqlx::query_as!(
        Passkey,
        r#"SELECT id AS "id: PasskeyId", name, credential_id, credential, created_at, last_used_at
           FROM passkeys WHERE user_id = $1 ORDER BY id"#,
        user_id as UserId,
    );
    Ok(query.fetch_all(tx.conn()).await?)
}

pub async fn owner(tx: &mut GlobalTx, credential_id: &[u8]) -> Result<Option<UserId>> {
    let query = sqlx::query_scalar!(
        r#"SELECT user_id AS "user_id: UserId" FROM passkeys WHERE credential_id = $1"#,
        credential_id,
    );
    Ok(query.fetch_optional(tx.conn()).await?)
}

/// Adds it or, for a known id, saves a use. Fails with [`crate::Error::Taken`] if the credential
/// is registered under another id.
pub async fn put(tx: &mut GlobalTx, user_id: UserId, passkey: &Passkey) -> Result<()> {
    let query = sqlx::query!(
        "INSERT INTO passkeys (user_id, id, name, credential_id, credential, created_at, last_used_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7)
         ON CONFLICT (id) DO UPDATE SET credential = $5, last_used_at = $7",
        user_id as UserId,
        passkey.id as PasskeyId,
        passkey.name,
        passkey.credential_id,
        passkey.credential,
        passkey.created_at,
        passkey.last_used_at,
    );
    query.execute(tx.conn()).await.map_err(crate::error::taken)?;
    Ok(())
}

/// Returns its name, if the user had it.
pub async fn delete(tx: &mut GlobalTx, user_id: UserId, id: PasskeyId) -> Result<Option<String>> {
    let query = sqlx::query_scalar!(
        "DELETE FROM passkeys WHERE user_id = $1 AND id = $2 RETURNING name",
        user_id as UserId,
        id as PasskeyId,
    );
    Ok(query.fetch_optional(tx.conn()).await?)
}
