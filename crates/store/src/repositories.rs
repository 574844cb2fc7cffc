//! The repositories that a tenant's App can reach.

use chrono::{DateTime, Utc};
use domain::{InstallationId, RepoId, Repository};

use crate::{Result, TenantTx};

pub struct Installed {
    pub repository: Repository,
    pub installation: InstallationId,
    /// `None` until its open heads have been recorded.
    pub polled_until: Option<DateTime<Utc>>,
}

/// Records a repository under its present name.
pub async fn put(
    tx: &mut TenantTx,
    installation: InstallationId,
    repository: &Repository,
) -> Result<()> {
    let org = tx.org_id();
    // An upsert locks its row even when it changes nothing, which would queue a burst of webhooks.
    sqlx::query!(
        "INSERT INTO repositories (org_id, id, installation_id, owner, name)
         SELECT $1, $2, $3, $4, $5 WHERE NOT EXISTS (
             SELECT FROM repositories
             WHERE (org_id, id, installation_id, owner, name) = ($1, $2, $3, $4, $5)
               AND removed_at IS NULL)
         ON CONFLICT (org_id, id) DO UPDATE
         SET installation_id = $3, owner = $4, name = $5, removed_at = NULL",
        org.0,
        repository.id.0,
        installation.0,
        repository.owner,
        repository.name,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

pub async fn installed(tx: &mut TenantTx) -> Result<Vec<Installed>> {
    let org = tx.org_id();
    let rows = sqlx::query!(
        "SELECT id, installation_id, owner, name, polled_until FROM repositories
         WHERE org_id = $1 AND removed_at IS NULL ORDER BY lower(owner), lower(name)",
        org.0,
    )
    .map(|row| Installed {
        repository: Repository { id: row.id.into(), owner: row.owner, name: row.name },
        installation: row.installation_id.into(),
        polled_until: row.polled_until,
    });
    Ok(rows.fetch_all(tx.conn()).await?)
}

/// If it comes back, its open heads are recorded afresh and none is reviewed unasked.
pub async fn remove(tx: &mut TenantTx, id: RepoId) -> Result<()> {
    let org = tx.org_id();
    sqlx::query!(
        "UPDATE repositories SET removed_at = now(), polled_until = NULL
         WHERE org_id = $1 AND id = $2",
        org.0,
        id.0,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

pub async fn set_polled(tx: &mut TenantTx, id: RepoId, until: DateTime<Utc>) -> Result<()> {
    let org = tx.org_id();
    sqlx::query!(
        "UPDATE repositories SET polled_until = $3
         WHERE org_id = $1 AND id = $2 AND polled_until IS DISTINCT FROM $3",
        org.0,
        id.0,
        until,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}
