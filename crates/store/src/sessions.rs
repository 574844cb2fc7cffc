//! Browsers' sessions.
//!
//! tower-sessions keeps the cookie and a bag of data. Who is signed in is a column beside that
//! bag, which only [`sign_in`] writes. Its stock stores keep the cookie's value in clear and
//! save by upsert, which brings back a session that was ended while a request was in flight.
//!
//! Invariant: only a hash of the cookie is stored, and saving never makes a row.

use std::fmt;

use async_trait::async_trait;
use chrono::{DateTime, TimeDelta, Utc};
use domain::{Clock, SessionId, UserId};
use sha2::{Digest, Sha256};
use tower_sessions::cookie::time::OffsetDateTime;
use tower_sessions::session::{Id, Record};
use tower_sessions::{SessionStore, session_store};

use crate::users::{self, User};
use crate::{Db, GlobalTx, Result};

/// A session with nobody signed in lasts this long after its last change.
const ANONYMOUS_LIFETIME: TimeDelta = TimeDelta::minutes(30);

/// The hash of a session's cookie.
#[derive(Clone, Copy)]
pub struct SessionKey(pub(crate) [u8; 32]);

impl From<Id> for SessionKey {
    fn from(id: Id) -> Self {
        Self(Sha256::digest(id.0.to_le_bytes()).into())
    }
}

#[derive(Debug, Clone, Copy)]
pub struct SessionLifetimes {
    pub idle: TimeDelta,
    pub total: TimeDelta,
}

impl Default for SessionLifetimes {
    fn default() -> Self {
        Self { idle: TimeDelta::days(7), total: TimeDelta::days(30) }
    }
}

#[derive(Debug, Clone)]
pub struct Session {
    pub id: SessionId,
    pub user_id: UserId,
    pub ip: String,
    pub user_agent: String,
    /// When its user last passed every factor.
    pub started_at: DateTime<Utc>,
    pub last_seen_at: DateTime<Utc>,
}

/// The live session with this key and its user. It counts as activity, to the minute.
pub async fn resume(
    db: &Db,
    key: SessionKey,
    lifetimes: SessionLifetimes,
    now: DateTime<Utc>,
) -> Result<Option<(Session, User)>> {
    let query = sqlx::query_as!(
        Session,
        r#"WITH live AS (
               SELECT * FROM sessions
               WHERE token_hash = $1 AND user_id IS NOT NULL AND expires_at > $2
                 AND last_seen_at > $2 - $3::interval AND started_at > $2 - $4::interval
           ), seen AS (
               UPDATE sessions SET last_seen_at = $2, expires_at = least($2 + $3, started_at + $4)
               WHERE id = (SELECT id FROM live WHERE last_seen_at <= $2 - interval '1 minute')
           )
           SELECT id AS "id: SessionId", user_id AS "user_id!: UserId", ip, user_agent,
                  started_at, last_seen_at
           FROM live"#,
        &key.0,
        now,
        lifetimes.idle as TimeDelta,
        lifetimes.total as TimeDelta,
    );
    let Some(session) = query.fetch_optional(&db.pool).await? else { return Ok(None) };
    Ok(users::fetch(&db.pool, session.user_id).await?.map(|user| (session, user)))
}

pub struct SignIn<'a> {
    pub user_id: UserId,
    pub ip: &'a str,
    pub user_agent: &'a str,
    pub expires_at: DateTime<Utc>,
}

/// Gives a session that nobody is signed in to to a user.
pub async fn sign_in(tx: &mut GlobalTx, key: SessionKey, sign_in: SignIn<'_>) -> Result<()> {
    sqlx::query!(
        "UPDATE sessions SET user_id = $2, ip = $3, user_agent = $4, expires_at = $5
         WHERE token_hash = $1 AND user_id IS NULL",
        &key.0,
        sign_in.user_id as UserId,
        sign_in.ip,
        sign_in.user_agent,
        sign_in.expires_at,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// The user's live sessions, newest first.
pub async fn list(tx: &mut GlobalTx, user_id: UserId, now: DateTime<Utc>) -> Result<Vec<Session>> {
    let query = sqlx::query_as!(
        Session,
        r#"SELECT id AS "id: SessionId", user_id AS "user_id!: UserId", ip, user_agent,
                  started_at, last_seen_at
           FROM sessions WHERE user_id = $1 AND expires_at > $2 ORDER BY started_at DESC, id DESC"#,
        user_id as UserId,
        now,
    );
    Ok(query.fetch_all(tx.conn()).await?)
}

/// Returns whether the user had such a session.
pub async fn end(tx: &mut GlobalTx, user_id: UserId, id: SessionId) -> Result<bool> {
    let query = sqlx::query!(
        "DELETE FROM sessions WHERE user_id = $1 AND id = $2",
        user_id as UserId,
        id as SessionId,
    );
    Ok(query.execute(tx.conn()).await?.rows_affected() == 1)
}

/// Ends the user's sessions but `keep`, and every sign-in of theirs that is under way.
pub async fn end_all(tx: &mut GlobalTx, user_id: UserId, keep: Option<SessionId>) -> Result<()> {
    // This waits for a sign-in that holds the user's row, so the next statement sees its session.
    sqlx::query!("UPDATE users SET generation = generation + 1 WHERE id = $1", user_id as UserId)
        .execute(tx.conn())
        .await?;
    sqlx::query!(
        "DELETE FROM sessions WHERE user_id = $1 AND id IS DISTINCT FROM $2",
        user_id as UserId,
        keep as Option<SessionId>,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

pub async fn prune(tx: &mut GlobalTx, now: DateTime<Utc>) -> Result<u64> {
    let query = sqlx::query!("DELETE FROM sessions WHERE expires_at <= $1", now);
    Ok(query.execute(tx.conn()).await?.rows_affected())
}

/// The store behind tower-sessions.
#[derive(Clone)]
pub struct Records {
    pub db: Db,
    pub clock: Clock,
}

impl fmt::Debug for Records {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Records").finish_non_exhaustive()
    }
}

#[async_trait]
impl SessionStore for Records {
    async fn create(&self, record: &mut Record) -> session_store::Result<()> {
        // A record that was flushed still carries its old id.
        record.id = Id::default();
        let now = self.clock.now();
        let query = sqlx::query!(
            "INSERT INTO sessions (id, token_hash, data, started_at, last_seen_at, expires_at)
             VALUES ($1, $2, $3, $4, $4, $5)",
            SessionId::generate() as SessionId,
            &SessionKey::from(record.id).0,
            serde_json::to_value(&record.data).map_err(backend)?,
            now,
            now + ANONYMOUS_LIFETIME,
        );
        query.execute(&self.db.pool).await.map(drop).map_err(backend)
    }

    async fn save(&self, record: &Record) -> session_store::Result<()> {
        let query = sqlx::query!(
            "UPDATE sessions
             SET data = $2, expires_at = CASE WHEN user_id IS NULL THEN $3 ELSE expires_at END
             WHERE token_hash = $1",
            &SessionKey::from(record.id).0,
            serde_json::to_value(&record.data).map_err(backend)?,
            self.clock.now() + ANONYMOUS_LIFETIME,
        );
        query.execute(&self.db.pool).await.map(drop).map_err(backend)
    }

    async fn load(&self, id: &Id) -> session_store::Result<Option<Record>> {
        let query = sqlx::query_scalar!(
            "SELECT data FROM sessions WHERE token_hash = $1 AND expires_at > $2",
            &SessionKey::from(*id).0,
            self.clock.now(),
        );
        let data = query.fetch_optional(&self.db.pool).await.map_err(backend)?;
        let data = data.map(serde_json::from_value).transpose().map_err(backend)?;
        // Only stores read a record's date, and this one goes by its own column.
        Ok(data.map(|data| Record { id: *id, data, expiry_date: OffsetDateTime::UNIX_EPOCH }))
    }

    async fn delete(&self, id: &Id) -> session_store::Result<()> {
        let key = SessionKey::from(*id);
        let query = sqlx::query!("DELETE FROM sessions WHERE token_hash = $1", &key.0);
        query.execute(&self.db.pool).await.map(drop).map_err(backend)
    }
}

fn backend(error: impl fmt::Display) -> session_store::Error {
    session_store::Error::Backend(error.to_string())
}
