//! Which tenant each installation of the workspace's App belongs to.
//!
//! Invariant: an installation has one tenant, and gets another only after that one lets it go.

use domain::{InstallationId, OrgId};

use crate::{Db, Result, TenantTx};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Installation {
    pub id: InstallationId,
    pub account_login: String,
    pub on_organization: bool,
    pub suspended: bool,
    /// Why its repositories could not be listed last time.
    pub problem: Option<String>,
}

/// Crosses tenants. `None` also for an installation whose tenant is suspended.
pub async fn active_tenant(db: &Db, id: InstallationId) -> Result<Option<OrgId>> {
    let query = sqlx::query_scalar!(
        r#"SELECT id AS "id: OrgId" FROM installation_tenants($1, $1) tenant
           JOIN organizations ON id = tenant WHERE suspended_at IS NULL"#,
        id.0,
    );
    Ok(query.fetch_optional(&db.pool).await?)
}

/// Crosses tenants: those that have an installation.
pub async fn tenants(db: &Db) -> Result<Vec<OrgId>> {
    let query =
        sqlx::query_scalar!(r#"SELECT installation_tenants(0, $1) AS "id!: OrgId""#, i64::MAX);
    Ok(query.fetch_all(&db.pool).await?)
}

/// Returns whether it was free. One that any tenant holds stays as it is.
pub async fn claim(tx: &mut TenantTx, installation: &Installation) -> Result<bool> {
    let insert = sqlx::query!(
        "INSERT INTO installations (org_id, id, account_login, on_organization)
         VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
        tx.org_id() as OrgId,
        installation.id.0,
        installation.account_login,
        installation.on_organization,
    );
    Ok(insert.execute(tx.conn()).await?.rows_affected() == 1)
}

/// Ordered by account.
pub async fn list(tx: &mut TenantTx) -> Result<Vec<Installation>> {
    let query = sqlx::query_as!(
        Installation,
        "SELECT id, account_login, on_organization, suspended, problem FROM installations
         WHERE org_id = $1 ORDER BY lower(account_login)",
        tx.org_id() as OrgId,
    );
    Ok(query.fetch_all(tx.conn()).await?)
}

/// Changes it only if it still is as in `before`, and returns whether it was.
pub async fn update(tx: &mut TenantTx, before: &Installation, now: &Installation) -> Result<bool> {
    let update = sqlx::query!(
        "UPDATE installations SET account_login = $5, on_organization = $6, suspended = $7, problem = $8
         WHERE (org_id, id, account_login, suspended) = ($1, $2, $3, $4)",
        tx.org_id() as OrgId,
        before.id.0,
        before.account_login,
        before.suspended,
        now.account_login,
        now.on_organization,
        now.suspended,
        now.problem,
    );
    Ok(update.execute(tx.conn()).await?.rows_affected() == 1)
}

/// Returns its account's login, if the tenant had it.
pub async fn release(tx: &mut TenantTx, id: InstallationId) -> Result<Option<String>> {
    let delete = sqlx::query_scalar!(
        "DELETE FROM installations WHERE org_id = $1 AND id = $2 RETURNING account_login",
        tx.org_id() as OrgId,
        id.0,
    );
    Ok(delete.fetch_optional(tx.conn()).await?)
}
