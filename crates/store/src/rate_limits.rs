//! Counts attempts over a sliding window, for all replicas together.
//!
//! Keys are stored hashed, because people type passwords into the address field.

use chrono::{DateTime, TimeDelta, Utc};
use sha2::{Digest, Sha256};

use crate::{Error, GlobalTx, Result};

/// Counts an attempt, or fails with [`Error::TooMany`] if the window holds `most` already. The key
/// stays locked until the transaction ends, and an attempt counts only if that commits.
pub async fn admit(
    tx: &mut GlobalTx,
    key: &str,
    most: usize,
    window: TimeDelta,
    now: DateTime<Utc>,
) -> Result<()> {
    let query = sqlx::query_scalar!(
        "INSERT INTO rate_limits (key_hash, expiries) VALUES ($1, ARRAY[$3::timestamptz])
         ON CONFLICT (key_hash) DO UPDATE
         SET expiries = ARRAY(SELECT at FROM unnest(rate_limits.expiries) at WHERE at > $2) || $3
         RETURNING expiries",
        &Sha256::digest(key)[..],
        now,
        now + window,
    );
    let expiries = query.fetch_one(tx.conn()).await?;
    if expiries.len() > most {
        return Err(Error::TooMany { retry_after: expiries[0] - now });
    }
    Ok(())
}

/// Takes back the latest attempt.
pub async fn refund(tx: &mut GlobalTx, key: &str) -> Result<()> {
    sqlx::query!(
        "UPDATE rate_limits SET expiries = expiries[:cardinality(expiries) - 1] WHERE key_hash = $1",
        &Sha256::digest(key)[..],
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

pub async fn prune(tx: &mut GlobalTx, now: DateTime<Utc>) -> Result<u64> {
    let query = sqlx::query!("DELETE FROM rate_limits WHERE $1 >= ALL(expiries)", now);
    Ok(query.execute(tx.conn()).await?.rows_affected())
}
