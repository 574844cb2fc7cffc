//! The directory of tenants.

use domain::OrgId;

use crate::{Db, Result};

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
