//! The operator's lists of every organization and every user. A search matches any part of a
//! name, in any letter case, and has no wildcards.

use chrono::{DateTime, Utc};
use domain::{OrgId, UserId};
use sqlx::QueryBuilder;

use crate::paging::{Cursor, Slice};
use crate::{GlobalTx, Result};

#[derive(Debug, sqlx::FromRow)]
pub struct ListedOrganization {
    pub id: OrgId,
    pub slug: String,
    pub name: String,
    pub members: i64,
    pub is_suspended: bool,
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, sqlx::FromRow)]
pub struct ListedUser {
    pub id: UserId,
    pub email: String,
    pub name: String,
    pub is_operator: bool,
    pub is_suspended: bool,
    pub created_at: DateTime<Utc>,
}

/// Crosses tenants, to count their members.
pub async fn organizations(
    tx: &mut GlobalTx,
    search: &str,
    cursor: Cursor<OrgId>,
) -> Result<Slice<ListedOrganization, OrgId>> {
    let mut query = QueryBuilder::new(
        "SELECT id, slug, name, count_members(id) AS members,
                suspended_at IS NOT NULL AS is_suspended, created_at
         FROM organizations WHERE strpos(lower(name || ' ' || slug), lower(",
    );
    query.push_bind(search).push(")) > 0");
    cursor.fetch(tx, query).await
}

pub async fn users(
    tx: &mut GlobalTx,
    search: &str,
    cursor: Cursor<UserId>,
) -> Result<Slice<ListedUser, UserId>> {
    let mut query = QueryBuilder::new(
        "SELECT id, email, name, is_operator, suspended_at IS NOT NULL AS is_suspended, created_at
         FROM users WHERE strpos(lower(name || ' ' || email), lower(",
    );
    query.push_bind(search).push(")) > 0");
    cursor.fetch(tx, query).await
}
