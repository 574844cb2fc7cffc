//! The repositories that a tenant's App can reach.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use domain::{InstallationId, RepoId, Repository};

use crate::jobs::{self, DropMirrors};
use crate::{Result, TenantTx, leases};

pub struct Installed {
    pub repository: Repository,
    pub installation: InstallationId,
    /// `None` until its open heads have been recorded.
    pub polled_until: Option<DateTime<Utc>>,
}

/// Records repositories under their present names.
pub async fn put(
    tx: &mut TenantTx,
    installation: InstallationId,
    repositories: &[&Repository],
) -> Result<()> {
    let org = tx.org_id();
    let (ids, (owners, names)): (Vec<_>, (Vec<_>, Vec<_>)) =
        repositories.iter().map(|one| (one.id.0, (&*one.owner, &*one.name))).collect();
    // An upsert locks its row even when it changes nothing, which would queue a burst of webhooks.
    // A list that shifted while its pages were read can name a repository twice.
    sqlx::query!(
        "INSERT INTO repositories (org_id, installation_id, id, owner, name)
         SELECT DISTINCT ON (id) $1::uuid, $2::bigint, id, owner, name
         FROM unnest($3::bigint[], $4::text[], $5::text[]) AS new (id, owner, name)
         WHERE NOT EXISTS (
             SELECT FROM repositories
             WHERE (org_id, installation_id, id, owner, name) = ($1, $2, new.id, new.owner, new.name)
               AND removed_at IS NULL)
         ON CONFLICT (org_id, id) DO UPDATE
         SET installation_id = $2, owner = excluded.owner, name = excluded.name, removed_at = NULL",
        org.0,
        installation.0,
        &ids,
        &owners as &[&str],
        &names as &[&str],
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// `None` also for one that the App can no longer reach.
pub async fn find(tx: &mut TenantTx, id: RepoId) -> Result<Option<Repository>> {
    let query = sqlx::query_as!(
        Repository,
        "SELECT id, owner, name FROM repositories
         WHERE org_id = $1 AND id = $2 AND removed_at IS NULL",
        tx.org_id().0,
        id.0,
    );
    Ok(query.fetch_optional(tx.conn()).await?)
}

pub async fn installed(tx: &mut TenantTx, installation: InstallationId) -> Result<Vec<Repository>> {
    let query = sqlx::query_as!(
        Repository,
        "SELECT id, owner, name FROM repositories
         WHERE org_id = $1 AND installation_id = $2 AND removed_at IS NULL",
        tx.org_id().0,
        installation.0,
    );
    Ok(query.fetch_all(tx.conn()).await?)
}

/// A hosted tenant's repositories whose full name holds `text`, in the order of their names.
pub async fn search(
    tx: &mut TenantTx,
    text: &str,
    skip: usize,
    limit: usize,
) -> Result<Vec<Repository>> {
    let query = sqlx::query_as!(
        Repository,
        "SELECT id, owner, name FROM repositories
         WHERE org_id = $1 AND removed_at IS NULL AND strpos(lower(owner || '/' || name), lower($2)) > 0
           AND installation_id IN (SELECT id FROM installations WHERE org_id = $1)
         ORDER BY lower(owner), lower(name), id OFFSET $3 LIMIT $4",
        tx.org_id().0,
        text,
        skip as i64,
        limit as i64,
    );
    Ok(query.fetch_all(tx.conn()).await?)
}

/// How many repositories each installation gives access to.
pub async fn counts(tx: &mut TenantTx) -> Result<HashMap<InstallationId, i64>> {
    let rows = sqlx::query!(
        r#"SELECT installation_id, count(*) AS "count!" FROM repositories
           WHERE org_id = $1 AND removed_at IS NULL GROUP BY installation_id"#,
        tx.org_id().0,
    )
    .map(|row| (row.installation_id.into(), row.count));
    Ok(rows.fetch_all(tx.conn()).await?.into_iter().collect())
}

/// Those of `ids` that the App can still reach.
pub async fn reachable(tx: &mut TenantTx, ids: &[RepoId]) -> Result<Vec<RepoId>> {
    let query = sqlx::query_scalar!(
        r#"SELECT id AS "id: RepoId" FROM repositories
           WHERE org_id = $1 AND id = ANY($2) AND removed_at IS NULL"#,
        tx.org_id().0,
        ids as &[RepoId],
    );
    Ok(query.fetch_all(tx.conn()).await?)
}

/// Stops the work on them and has their mirrors deleted. If one comes back, its open heads are
/// recorded afresh and none is reviewed unasked.
pub async fn remove(tx: &mut TenantTx, installation: InstallationId, ids: &[RepoId]) -> Result<()> {
    let org = tx.org_id();
    let removed = sqlx::query_scalar!(
        r#"UPDATE repositories SET removed_at = now(), polled_until = NULL, last_turn = NULL
           WHERE org_id = $1 AND installation_id = $2 AND id = ANY($3) RETURNING id AS "id: RepoId""#,
        org.0,
        installation.0,
        ids as &[RepoId],
    );
    let removed = removed.fetch_all(tx.conn()).await?;
    if !removed.is_empty() {
        leases::interrupt(tx, Some(&removed)).await?;
        jobs::enqueue(tx, &DropMirrors { org }).await?;
    }
    Ok(())
}

/// Takes the `limit` repositories of these installations that have waited longest for the poll.
pub async fn take_turns(
    tx: &mut TenantTx,
    installations: &[InstallationId],
    limit: i64,
) -> Result<Vec<Installed>> {
    let rows = sqlx::query!(
        "UPDATE repositories SET last_turn = now() WHERE org_id = $1 AND id = ANY(ARRAY(
             SELECT id FROM repositories
             WHERE org_id = $1 AND installation_id = ANY($2) AND removed_at IS NULL
             ORDER BY last_turn NULLS FIRST, id LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED))
         RETURNING id, installation_id, owner, name, polled_until",
        tx.org_id().0,
        installations as &[InstallationId],
        limit,
    )
    .map(|row| Installed {
        repository: Repository { id: row.id.into(), owner: row.owner, name: row.name },
        installation: row.installation_id.into(),
        polled_until: row.polled_until,
    });
    Ok(rows.fetch_all(tx.conn()).await?)
}

pub async fn set_polled(tx: &mut TenantTx, id: RepoId, until: DateTime<Utc>) -> Result<()> {
    let org = tx.org_id();
    sqlx::query!(
        "UPDATE repositories SET polled_until = $3
         WHERE org_id = $1 AND id = $2 AND removed_at IS NULL AND polled_until IS DISTINCT FROM $3",
        org.0,
        id.0,
        until,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}
