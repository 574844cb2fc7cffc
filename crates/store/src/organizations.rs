//! The directory of tenants.

use chrono::{DateTime, Utc};
use domain::OrgId;

use crate::jobs::{self, DropMirrors};
use crate::users::User;
use crate::{Db, Result, TenantTx};

#[derive(Debug, Clone)]
pub struct Organization {
    pub id: OrgId,
    pub slug: String,
    pub name: String,
    pub requires_mfa: bool,
    pub is_suspended: bool,
}

impl Organization {
    /// Whether its pages would let this member in.
    pub fn is_open_to(&self, member: &User) -> bool {
        !self.is_suspended && (!self.requires_mfa || member.has_second_factor())
    }
}

/// The organization with this slug, in any letter case. It is created if there is none.
pub async fn ensure(db: &Db, slug: &str) -> Result<OrgId> {
    // Two processes that start together may collide on the id or on the slug, so neither is named.
    let id = OrgId::of_account(slug);
    sqlx::query!(
        "INSERT INTO organizations (id, slug, name) VALUES ($1, $2, $2) ON CONFLICT DO NOTHING",
        id as OrgId,
        slug,
    )
    .execute(&db.pool)
    .await?;
    Ok(with_slug(db, slug).await?.unwrap_or(id))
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

/// In any letter case.
pub async fn with_slug(db: &Db, slug: &str) -> Result<Option<OrgId>> {
    let query =
        sqlx::query_scalar!("SELECT id FROM organizations WHERE lower(slug) = lower($1)", slug);
    Ok(query.fetch_optional(db.global().await?.conn()).await?.map(OrgId))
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

pub async fn set_suspension_reason(tx: &mut TenantTx, reason: Option<&str>) -> Result<()> {
    let org = tx.org_id();
    sqlx::query!("UPDATE organizations SET suspension_reason = $2 WHERE id = $1", org.0, reason)
        .execute(tx.conn())
        .await?;
    Ok(())
}

pub async fn suspension_reason(tx: &mut TenantTx) -> Result<Option<String>> {
    let org = tx.org_id();
    let query =
        sqlx::query_scalar!("SELECT suspension_reason FROM organizations WHERE id = $1", org.0);
    Ok(query.fetch_optional(tx.conn()).await?.flatten())
}

/// Holds the tenant's row until the transaction ends, so that changes to its people take turns.
pub async fn lock(tx: &mut TenantTx) -> Result<Option<Organization>> {
    sqlx::query!("SELECT id FROM organizations WHERE id = $1 FOR NO KEY UPDATE", tx.org_id().0)
        .fetch_optional(tx.conn())
        .await?;
    find(tx).await
}

pub async fn set_name(tx: &mut TenantTx, name: &str) -> Result<()> {
    sqlx::query!("UPDATE organizations SET name = $2 WHERE id = $1", tx.org_id().0, name)
        .execute(tx.conn())
        .await?;
    Ok(())
}

pub async fn set_requires_mfa(tx: &mut TenantTx, required: bool) -> Result<()> {
    sqlx::query!(
        "UPDATE organizations SET requires_mfa = $2 WHERE id = $1",
        tx.org_id().0,
        required
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Every row of the tenant goes with it, and so does each of its jobs that is not running.
/// Its running reviews stop, and a worker is asked to drop its mirrors.
pub async fn delete(tx: &mut TenantTx) -> Result<()> {
    let org = tx.org_id();
    // A webhook holds this row before a pull request's. Taking them the other way round deadlocks.
    sqlx::query!("SELECT id FROM organizations WHERE id = $1 FOR UPDATE", org.0)
        .fetch_optional(tx.conn())
        .await?;
    crate::leases::interrupt(tx, None).await?;
    sqlx::query!("DELETE FROM organizations WHERE id = $1", org.0).execute(tx.conn()).await?;
    sqlx::query(
        "DELETE FROM graphile_worker._private_jobs WHERE payload ->> 'org' = $1 AND locked_at IS NULL",
    )
    .bind(org.to_string())
    .execute(tx.conn())
    .await?;
    jobs::enqueue(tx, &DropMirrors { org }).await
}
