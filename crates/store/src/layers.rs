//! The settings that are made in the console, for an organization and for each repository.

use domain::settings::Layer;
use domain::{RepoId, Repository};
use sqlx::types::Json;

use crate::{Result, TenantTx};

/// Makes changes to a tenant's keys and settings take turns, since each is judged by the others.
pub async fn lock(tx: &mut TenantTx) -> Result<()> {
    sqlx::query!(
        "INSERT INTO organization_settings (org_id) VALUES ($1)
         ON CONFLICT (org_id) DO UPDATE SET layer = organization_settings.layer",
        tx.org_id().0,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// The organization's layer, and the repository's. One that was never saved is empty.
pub async fn read(tx: &mut TenantTx, repository: Option<RepoId>) -> Result<[Layer; 2]> {
    let query = sqlx::query!(
        r#"SELECT (SELECT layer FROM organization_settings WHERE org_id = $1) AS "org: Json<Layer>",
                  (SELECT layer FROM repositories WHERE org_id = $1 AND id = $2) AS "own: Json<Layer>""#,
        tx.org_id().0,
        repository.map(|id| id.0),
    );
    let row = query.fetch_one(tx.conn()).await?;
    Ok([row.org, row.own].map(|layer| layer.unwrap_or_default().0))
}

/// Sets the repository's layer or, with none, the organization's. Call [`lock`] first.
pub async fn write(tx: &mut TenantTx, repository: Option<RepoId>, layer: &Layer) -> Result<()> {
    sqlx::query!(
        "WITH org AS (UPDATE organization_settings SET layer = $3 WHERE org_id = $1 AND $2::bigint IS NULL)
         UPDATE repositories SET layer = $3 WHERE org_id = $1 AND id = $2",
        tx.org_id().0,
        repository.map(|id| id.0),
        Json(layer) as _,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// The repositories that the App can reach, each with its layer, by name.
pub async fn of_repositories(tx: &mut TenantTx) -> Result<Vec<(Repository, Layer)>> {
    let rows = sqlx::query!(
        r#"SELECT id, owner, name, layer AS "layer: Json<Layer>" FROM repositories
           WHERE org_id = $1 AND removed_at IS NULL ORDER BY lower(owner), lower(name)"#,
        tx.org_id().0,
    )
    .map(|row| (Repository { id: row.id.into(), owner: row.owner, name: row.name }, row.layer.0));
    Ok(rows.fetch_all(tx.conn()).await?)
}

/// The names of the keys that the organization or a repository that is switched on has chosen.
pub async fn chosen_providers(tx: &mut TenantTx) -> Result<Vec<String>> {
    let query = sqlx::query_scalar!(
        r#"SELECT DISTINCT layer ->> 'provider' AS "provider!"
           FROM (SELECT layer FROM organization_settings WHERE org_id = $1
                 UNION ALL
                 SELECT layer FROM repositories
                 WHERE org_id = $1 AND removed_at IS NULL AND NOT layer @> '{"enabled": false}') layers
           WHERE layer ->> 'provider' IS NOT NULL"#,
        tx.org_id().0,
    );
    Ok(query.fetch_all(tx.conn()).await?)
}
