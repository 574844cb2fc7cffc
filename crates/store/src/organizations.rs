//! The directory of tenants.

use chrono::{DateTime, Utc};
use domain::OrgId;

use crate::{Db, Result, TenantTx};

#[derive(Debug, Clone)]
pub struct Organization {
    pub id: OrgId,
    pub slug: String,
    pub name: String,
    pub requires_mfa: bool,
    pub is_suspended: bool,
}

/// The organization with this slug, in any letter case. It is created if there is none.
pub async fn ensure(db: &Db, slug: &str) -> Result<OrgId> {
    // The update changes nothing, but `DO NOTHING` would return no row.
    let id = sqlx::query_scalar!(
        r#"INSERT INTO organizations (id, slug, name) VALUES ($1, $2, $2)
           ON CONFLICT (lower(slug)) DO UPDATE SET slug = organizations.slug
           RETURNING id AS "id: OrgId""#,
        OrgId::of_account(slug) as OrgId,
        slug,
    )
    .fetch_one(&db.pool)
    .await?;
    Ok(id)
}

/// Makes the transaction's tenant. Fails with [`crate::Error::Taken`] if the slug is another's.
pub async fn create(
    tx: &mut TenantTx,
    slug: &str,
    name: &str,
    now: DateTime<Utc>,
) -> Result<Organization> {
    let query = sqlx::query_as!(
        Organization,
        r#"INSERT INTO organizations (id, slug, name, created_at) VALUES ($1, $2, $3, $4)
           RETURNING id AS "id: OrgId", slug, name, requires_mfa, false AS "is_suspended!""#,
        tx.org_id() as OrgId,
        slug,
        name,
        now,
    );
    query.fetch_one(tx.conn()).await.map_err(crate::error::taken)
}

pub async fn ids(db: &Db) -> Result<Vec<OrgId>> {
    let query = sqlx::query_scalar!(r#"SELECT id AS "id: OrgId" FROM organizations ORDER BY id"#);
    Ok(query.fetch_all(&db.pool).await?)
}

/// The transaction's tenant, unless it has been deleted.
pub async fn find(tx: &mut TenantTx) -> Result<Option<Organization>> {
    let query = sqlx::query_as!(
        Organization,
        r#"SELECT id AS "id: OrgId", slug, name, requires_mfa,
                  suspended_at IS NOT NULL AS "is_suspended!"
           FROM organizations WHERE id = $1"#,
        tx.org_id() as OrgId,
    );
    Ok(query.fetch_optional(tx.conn()).await?)
}

/// Suspends the tenant, which stops its running reviews. `None` lifts that.
pub async fn set_suspended(tx: &mut TenantTx, since: Option<DateTime<Utc>>) -> Result<()> {
    let org = tx.org_id();
    sqlx::query!("UPDATE organizations SET suspended_at = $2 WHERE id = $1", org.0, since)
        .execute(tx.conn())
        .await?;
    if since.is_some() {
        crate::leases::interrupt(tx, None).await?;
    }
    Ok(())
}
