//! The state of a user's TOTP app. Its seed is a sealed secret.

use domain::UserId;

use crate::{GlobalTx, Result};

pub struct AuthenticatorApp {
    /// The time step of the last code accepted.
    pub last_step: i64,
    /// Wrong codes since the last right one.
    pub failures: i32,
}

pub async fn find(tx: &mut GlobalTx, user_id: UserId) -> Result<Option<AuthenticatorApp>> {
    let query = sqlx::query_as!(
        AuthenticatorApp,
        "SELECT last_step, failures FROM authenticator_apps WHERE user_id = $1",
        user_id as UserId,
    );
    Ok(query.fetch_optional(tx.conn()).await?)
}

pub async fn put(tx: &mut GlobalTx, user_id: UserId, app: &AuthenticatorApp) -> Result<()> {
    sqlx::query!(
        "INSERT INTO authenticator_apps (user_id, last_step, failures) VALUES ($1, $2, $3)
         ON CONFLICT (user_id) DO UPDATE SET last_step = $2, failures = $3",
        user_id as UserId,
        app.last_step,
        app.failures,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

pub async fn delete(tx: &mut GlobalTx, user_id: UserId) -> Result<()> {
    let query =
        sqlx::query!("DELETE FROM authenticator_apps WHERE user_id = $1", user_id as UserId);
    query.execute(tx.conn()).await?;
    Ok(())
}
