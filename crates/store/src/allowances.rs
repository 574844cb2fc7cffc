//! Each installation's allowance of new content on GitHub, for all workers together.

use domain::InstallationId;
use domain::allowance::Allowance;

use crate::{Result, TenantTx};

/// The row stays locked until the transaction ends.
pub async fn change(
    tx: &mut TenantTx,
    installation: InstallationId,
    change: impl FnOnce(&mut Allowance),
) -> Result<()> {
    let org = tx.org_id();
    let mut allowance = sqlx::query_as!(
        Allowance,
        "INSERT INTO allowances (org_id, installation_id) VALUES ($1, $2)
         ON CONFLICT (org_id, installation_id) DO UPDATE SET paused_until = allowances.paused_until
         RETURNING turns, paused_until, checks_line, content_line",
        org.0,
        installation.0,
    )
    .fetch_one(tx.conn())
    .await?;
    change(&mut allowance);
    // Others wait for this row, and a count that a crash loses costs no more than a refusal.
    sqlx::query!(
        "UPDATE allowances SET turns = $3, paused_until = $4, checks_line = $5, content_line = $6
         WHERE org_id = $1 AND installation_id = $2
         RETURNING set_config('synchronous_commit', 'off', true)",
        org.0,
        installation.0,
        &allowance.turns,
        allowance.paused_until,
        allowance.checks_line,
        allowance.content_line,
    )
    .fetch_one(tx.conn())
    .await?;
    Ok(())
}
