//! People's accounts. Addresses arrive here in lower case.

use chrono::{DateTime, Utc};
use domain::{GithubUserId, UserId};

use crate::{Db, GlobalTx, Result};

#[derive(Debug, Clone)]
pub struct User {
    pub id: UserId,
    pub email: String,
    pub name: String,
    pub github_id: Option<GithubUserId>,
    pub has_password: bool,
    pub has_authenticator_app: bool,
    pub has_passkey: bool,
    pub is_operator: bool,
    pub is_suspended: bool,
    /// A sign-in that began in an earlier generation cannot finish.
    pub generation: i32,
}

impl User {
    pub fn has_second_factor(&self) -> bool {
        self.has_authenticator_app || self.has_passkey
    }
}

pub struct NewUser<'a> {
    pub email: &'a str,
    pub name: &'a str,
    pub password_hash: Option<&'a str>,
    pub github_id: Option<GithubUserId>,
    pub is_operator: bool,
}

/// `None` if the address or the GitHub account is someone's already.
pub async fn create(
    tx: &mut GlobalTx,
    user: &NewUser<'_>,
    now: DateTime<Utc>,
) -> Result<Option<User>> {
    let id = UserId::generate();
    sqlx::query!(
        "INSERT INTO users (id, email, name, password_hash, github_id, is_operator, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
        id as UserId,
        user.email,
        user.name,
        user.password_hash,
        user.github_id as Option<GithubUserId>,
        user.is_operator,
        now,
    )
    .execute(tx.conn())
    .await?;
    find(tx, id).await
}

pub async fn find(tx: &mut GlobalTx, id: UserId) -> Result<Option<User>> {
    fetch(tx.conn(), id).await
}

/// Holds the row until the transaction ends, so that changes to one account take turns.
pub async fn lock(tx: &mut GlobalTx, id: UserId) -> Result<Option<User>> {
    sqlx::query!("SELECT id FROM users WHERE id = $1 FOR NO KEY UPDATE", id as UserId)
        .fetch_optional(tx.conn())
        .await?;
    // A second statement, to see the factors as the last holder of the lock left them.
    find(tx, id).await
}

pub(crate) async fn fetch(conn: impl sqlx::PgExecutor<'_>, id: UserId) -> Result<Option<User>> {
    let query = sqlx::query_as!(
        User,
        r#"SELECT id AS "id: UserId", email, name, github_id AS "github_id: GithubUserId",
                  password_hash IS NOT NULL AS "has_password!",
                  EXISTS (SELECT FROM authenticator_apps WHERE user_id = $1)
                      AS "has_authenticator_app!",
                  EXISTS (SELECT FROM passkeys WHERE user_id = $1) AS "has_passkey!",
                  is_operator, suspended_at IS NOT NULL AS "is_suspended!", generation
           FROM users WHERE id = $1"#,
        id as UserId,
    );
    Ok(query.fetch_optional(conn).await?)
}

pub async fn with_email(tx: &mut GlobalTx, email: &str) -> Result<Option<UserId>> {
    let query =
        sqlx::query_scalar!(r#"SELECT id AS "id: UserId" FROM users WHERE email = $1"#, email);
    Ok(query.fetch_optional(tx.conn()).await?)
}

pub async fn with_github_id(tx: &mut GlobalTx, id: GithubUserId) -> Result<Option<UserId>> {
    let query = sqlx::query_scalar!(
        r#"SELECT id AS "id: UserId" FROM users WHERE github_id = $1"#,
        id as GithubUserId,
    );
    Ok(query.fetch_optional(tx.conn()).await?)
}

pub async fn any_operator(db: &Db) -> Result<bool> {
    let query =
        sqlx::query_scalar!(r#"SELECT EXISTS (SELECT FROM users WHERE is_operator) AS "any!""#);
    Ok(query.fetch_one(&db.pool).await?)
}

/// The operators who are not suspended. They stay so until the transaction ends.
pub async fn lock_operators(tx: &mut GlobalTx) -> Result<Vec<UserId>> {
    let query = sqlx::query_scalar!(
        r#"SELECT id AS "id: UserId" FROM users WHERE is_operator AND suspended_at IS NULL
           ORDER BY id FOR NO KEY UPDATE"#
    );
    Ok(query.fetch_all(tx.conn()).await?)
}

pub struct StoredPassword {
    pub user_id: UserId,
    pub hash: String,
    /// Attempts since the last right one.
    pub failures: i32,
}

/// Counts the attempt as a failure before it is judged, so that attempts in parallel all count.
pub async fn attempt_password(tx: &mut GlobalTx, email: &str) -> Result<Option<StoredPassword>> {
    let query = sqlx::query_as!(
        StoredPassword,
        r#"UPDATE users SET password_failures = password_failures + 1
           WHERE email = $1 AND password_hash IS NOT NULL
           RETURNING id AS "user_id: UserId", password_hash AS "hash!",
                     password_failures - 1 AS "failures!""#,
        email,
    );
    Ok(query.fetch_optional(tx.conn()).await?)
}

/// Forgets the failures and stores `new_hash`, unless the password has changed since it was read.
pub async fn accept_password(
    tx: &mut GlobalTx,
    stored: &StoredPassword,
    new_hash: &str,
) -> Result<bool> {
    let query = sqlx::query!(
        "UPDATE users SET password_failures = 0, password_hash = $3
         WHERE id = $1 AND password_hash = $2",
        stored.user_id as UserId,
        stored.hash,
        new_hash,
    );
    Ok(query.execute(tx.conn()).await?.rows_affected() == 1)
}

pub async fn set_password(tx: &mut GlobalTx, id: UserId, hash: &str) -> Result<()> {
    sqlx::query!(
        "UPDATE users SET password_hash = $2, password_failures = 0 WHERE id = $1",
        id as UserId,
        hash,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

pub async fn set_name(tx: &mut GlobalTx, id: UserId, name: &str) -> Result<()> {
    let query = sqlx::query!("UPDATE users SET name = $2 WHERE id = $1", id as UserId, name);
    query.execute(tx.conn()).await?;
    Ok(())
}

/// Fails with [`crate::Error::Taken`] if the address is someone else's.
pub async fn set_email(tx: &mut GlobalTx, id: UserId, email: &str) -> Result<()> {
    let query = sqlx::query!("UPDATE users SET email = $2 WHERE id = $1", id as UserId, email);
    query.execute(tx.conn()).await.map_err(crate::error::taken)?;
    Ok(())
}

/// Fails with [`crate::Error::Taken`] if the GitHub account is someone else's.
pub async fn set_github_id(
    tx: &mut GlobalTx,
    id: UserId,
    github_id: Option<GithubUserId>,
) -> Result<()> {
    let query = sqlx::query!(
        "UPDATE users SET github_id = $2 WHERE id = $1",
        id as UserId,
        github_id as Option<GithubUserId>,
    );
    query.execute(tx.conn()).await.map_err(crate::error::taken)?;
    Ok(())
}

pub async fn set_suspended(
    tx: &mut GlobalTx,
    id: UserId,
    since: Option<DateTime<Utc>>,
) -> Result<()> {
    let query =
        sqlx::query!("UPDATE users SET suspended_at = $2 WHERE id = $1", id as UserId, since);
    query.execute(tx.conn()).await?;
    Ok(())
}

/// Fails with [`crate::Error::LastOwner`] if that would leave an organization with no owner.
pub async fn delete(tx: &mut GlobalTx, id: UserId) -> Result<()> {
    let query = sqlx::query!("DELETE FROM users WHERE id = $1", id as UserId);
    query.execute(tx.conn()).await.map_err(crate::error::last_owner)?;
    Ok(())
}
