//! When a trial ends, and which mails about that have been sent.
//!
//! Invariant: a GitHub account has one trial. An organization that connects it shares that one's end.

use chrono::{DateTime, Utc};

use crate::{Result, TenantTx, organizations};

/// Starts the tenant's trial, unless it has had one. Holds the tenant's row from here on.
pub async fn start(tx: &mut TenantTx, now: DateTime<Utc>, ends_at: DateTime<Utc>) -> Result<()> {
    organizations::lock(tx).await?;
    let insert = sqlx::query!(
        "INSERT INTO billing (org_id, trial_ends_at) SELECT id, $2 FROM organizations WHERE id = $1
         ON CONFLICT DO NOTHING",
        tx.org_id().0,
        ends_at,
    );
    if insert.execute(tx.conn()).await?.rows_affected() == 1 {
        share(tx, now).await?;
    }
    Ok(())
}

/// Notes that the tenant has connected a GitHub account, whether or not billing is on.
pub async fn connect(tx: &mut TenantTx, account_id: i64, now: DateTime<Utc>) -> Result<()> {
    organizations::lock(tx).await?;
    sqlx::query!(
        "INSERT INTO connected_accounts (org_id, account_id) VALUES ($1, $2) ON CONFLICT DO NOTHING",
        tx.org_id().0,
        account_id,
    )
    .execute(tx.conn())
    .await?;
    share(tx, now).await?;
    super::due_by(tx, now).await
}

/// Cuts the trial to the earliest of its accounts'. If it still runs, it is the other accounts' too.
async fn share(tx: &mut TenantTx, now: DateTime<Utc>) -> Result<()> {
    sqlx::query!(
        "WITH cut AS (
             UPDATE billing SET trial_ends_at = least(trial_ends_at, (
                 SELECT min(ends_at) FROM github_trials JOIN connected_accounts USING (account_id)
                 WHERE org_id = $1))
             WHERE org_id = $1 RETURNING trial_ends_at)
         INSERT INTO github_trials (account_id, ends_at)
         SELECT account_id, trial_ends_at FROM connected_accounts, cut
         WHERE org_id = $1 AND trial_ends_at > $2 ON CONFLICT DO NOTHING",
        tx.org_id().0,
        now,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

pub async fn extend(tx: &mut TenantTx, until: DateTime<Utc>) -> Result<()> {
    sqlx::query!("UPDATE billing SET extended_until = $2 WHERE org_id = $1", tx.org_id().0, until)
        .execute(tx.conn())
        .await?;
    Ok(())
}

/// Returns whether this is the first reminder of that end.
pub async fn mark_reminded(tx: &mut TenantTx, end: DateTime<Utc>) -> Result<bool> {
    let update = sqlx::query!(
        "UPDATE billing SET reminded_of = $2 WHERE org_id = $1 AND reminded_of IS DISTINCT FROM $2",
        tx.org_id().0,
        end,
    );
    Ok(update.execute(tx.conn()).await?.rows_affected() == 1)
}

/// Returns whether this is the first word that the trial has ended then, or later.
pub async fn mark_told(tx: &mut TenantTx, end: DateTime<Utc>) -> Result<bool> {
    let update = sqlx::query!(
        "UPDATE billing SET told_of = $2 WHERE org_id = $1 AND (told_of IS NULL OR told_of < $2)",
        tx.org_id().0,
        end,
    );
    Ok(update.execute(tx.conn()).await?.rows_affected() == 1)
}
