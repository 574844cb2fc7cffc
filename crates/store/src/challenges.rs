//! State that one browser must bring back, once: a passkey's challenge, an OAuth `state`.
//!
//! A session's data cannot hold it, as two requests at once would both read it there.

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sessions::SessionKey;
use crate::{Db, Result};

/// Replaces the session's earlier challenge of this kind.
pub async fn put(
    db: &Db,
    key: SessionKey,
    kind: &str,
    state: &impl Serialize,
    expires_at: DateTime<Utc>,
) -> Result<()> {
    sqlx::query!(
        "INSERT INTO challenges (session_id, kind, state, expires_at)
         SELECT id, $2, $3, $4 FROM sessions WHERE token_hash = $1
         ON CONFLICT (session_id, kind) DO UPDATE SET state = $3, expires_at = $4",
        &key.0,
        kind,
        serde_json::to_value(state)?,
        expires_at,
    )
    .execute(&db.pool)
    .await?;
    Ok(())
}

/// Leaves it in place, for the page that comes before its answer.
pub async fn peek<T: DeserializeOwned>(
    db: &Db,
    key: SessionKey,
    kind: &str,
    now: DateTime<Utc>,
) -> Result<Option<T>> {
    let query = sqlx::query_scalar!(
        "SELECT state FROM challenges JOIN sessions ON sessions.id = session_id
         WHERE token_hash = $1 AND kind = $2 AND challenges.expires_at > $3",
        &key.0,
        kind,
        now,
    );
    Ok(query.fetch_optional(&db.pool).await?.map(serde_json::from_value).transpose()?)
}

/// Spends the challenge, whatever its answer turns out to be.
pub async fn take<T: DeserializeOwned>(
    db: &Db,
    key: SessionKey,
    kind: &str,
    now: DateTime<Utc>,
) -> Result<Option<T>> {
    let query = sqlx::query_scalar!(
        "DELETE FROM challenges USING sessions
         WHERE sessions.id = session_id AND token_hash = $1 AND kind = $2
           AND challenges.expires_at > $3
         RETURNING state",
        &key.0,
        kind,
        now,
    );
    Ok(query.fetch_optional(&db.pool).await?.map(serde_json::from_value).transpose()?)
}
