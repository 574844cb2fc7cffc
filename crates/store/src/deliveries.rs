//! The webhooks that have been taken in.

use crate::{Result, TenantTx};

/// Returns whether this delivery is new.
pub async fn record(tx: &mut TenantTx, guid: &str) -> Result<bool> {
    let org = tx.org_id();
    let insert = sqlx::query!(
        "INSERT INTO deliveries (org_id, guid) VALUES ($1, $2) ON CONFLICT DO NOTHING",
        org.0,
        guid,
    );
    Ok(insert.execute(tx.conn()).await?.rows_affected() == 1)
}

/// GitHub redelivers for three days, and Enterprise Server for seven.
pub async fn prune(tx: &mut TenantTx) -> Result<()> {
    let org = tx.org_id();
    sqlx::query!(
        "DELETE FROM deliveries WHERE org_id = $1 AND received_at < now() - interval '8 days'",
        org.0,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}
