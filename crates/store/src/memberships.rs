//! Who belongs to which organization, and as what.
//!
//! A trigger keeps an owner in every organization. Pass the error of any query that may take one
//! away through [`crate::error::last_owner`].

use chrono::{DateTime, Utc};
use domain::{OrgId, Role, UserId};

use crate::organizations::Organization;
use crate::{Db, Result, TenantTx};

#[derive(Debug, Clone)]
pub struct Membership {
    pub org: Organization,
    pub role: Role,
}

/// Crosses tenants. Ordered by name.
pub async fn of_user(db: &Db, user_id: UserId) -> Result<Vec<Membership>> {
    let query = sqlx::query!(
        r#"SELECT o.id AS "id: OrgId", slug, name, requires_mfa,
                  suspended_at IS NOT NULL AS "is_suspended!", role AS "role!: Role"
           FROM memberships_of($1) m JOIN organizations o ON o.id = m.org_id
           ORDER BY lower(name), slug"#,
        user_id as UserId,
    );
    let rows = query.fetch_all(&db.pool).await?;
    let memberships = rows.into_iter().map(|row| Membership {
        org: Organization {
            id: row.id,
            slug: row.slug,
            name: row.name,
            requires_mfa: row.requires_mfa,
            is_suspended: row.is_suspended,
        },
        role: row.role,
    });
    Ok(memberships.collect())
}

/// Someone who is a member already keeps their role.
pub async fn add(tx: &mut TenantTx, user_id: UserId, role: Role, now: DateTime<Utc>) -> Result<()> {
    sqlx::query!(
        "INSERT INTO memberships (org_id, user_id, role, created_at) VALUES ($1, $2, $3, $4)
         ON CONFLICT DO NOTHING",
        tx.org_id() as OrgId,
        user_id as UserId,
        role as Role,
        now,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

pub async fn count_owners(tx: &mut TenantTx) -> Result<i64> {
    let query = sqlx::query_scalar!(
        r#"SELECT count(*) AS "owners!" FROM memberships WHERE org_id = $1 AND role = 'owner'"#,
        tx.org_id() as OrgId,
    );
    Ok(query.fetch_one(tx.conn()).await?)
}

#[derive(Debug, Clone)]
pub struct Member {
    pub id: UserId,
    pub name: String,
    pub email: String,
    pub role: Role,
    pub has_second_factor: bool,
    pub is_suspended: bool,
    pub joined_at: DateTime<Utc>,
}

/// Owners first, and then by name.
pub async fn list(tx: &mut TenantTx) -> Result<Vec<Member>> {
    members(tx, None).await
}

pub async fn find(tx: &mut TenantTx, user_id: UserId) -> Result<Option<Member>> {
    Ok(members(tx, Some(user_id)).await?.pop())
}

async fn members(tx: &mut TenantTx, only: Option<UserId>) -> Result<Vec<Member>> {
    let query = sqlx::query_as!(
        Member,
        r#"SELECT id AS "id: UserId", name, email, role AS "role: Role",
                  EXISTS (SELECT FROM authenticator_apps WHERE user_id = u.id)
                      OR EXISTS (SELECT FROM passkeys WHERE user_id = u.id) AS "has_second_factor!",
                  suspended_at IS NOT NULL AS "is_suspended!", m.created_at AS joined_at
           FROM memberships m JOIN users u ON id = user_id
           WHERE org_id = $1 AND ($2::uuid IS NULL OR user_id = $2)
           ORDER BY role DESC, lower(name), email"#,
        tx.org_id() as OrgId,
        only as Option<UserId>,
    );
    Ok(query.fetch_all(tx.conn()).await?)
}

/// Fails with [`crate::Error::LastOwner`] if that would leave no owner.
pub async fn set_role(tx: &mut TenantTx, user_id: UserId, role: Role) -> Result<()> {
    let query = sqlx::query!(
        "UPDATE memberships SET role = $3 WHERE org_id = $1 AND user_id = $2",
        tx.org_id() as OrgId,
        user_id as UserId,
        role as Role,
    );
    query.execute(tx.conn()).await.map_err(crate::error::last_owner)?;
    Ok(())
}

/// Fails with [`crate::Error::LastOwner`] if that would leave no owner.
pub async fn remove(tx: &mut TenantTx, user_id: UserId) -> Result<()> {
    let query = sqlx::query!(
        "DELETE FROM memberships WHERE org_id = $1 AND user_id = $2",
        tx.org_id() as OrgId,
        user_id as UserId,
    );
    query.execute(tx.conn()).await.map_err(crate::error::last_owner)?;
    Ok(())
}
