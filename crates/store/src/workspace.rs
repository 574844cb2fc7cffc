//! The operator's settings for the whole service.

use crate::{GlobalTx, Result};

pub async fn sign_ups_open(tx: &mut GlobalTx) -> Result<bool> {
    Ok(sqlx::query_scalar!("SELECT sign_ups_open FROM workspace").fetch_one(tx.conn()).await?)
}

pub async fn set_sign_ups_open(tx: &mut GlobalTx, open: bool) -> Result<()> {
    sqlx::query!("UPDATE workspace SET sign_ups_open = $1", open).execute(tx.conn()).await?;
    Ok(())
}
