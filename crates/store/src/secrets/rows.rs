//! Reads and writes envelopes, in the tenants' table or in the global one.

use domain::OrgId;

use super::envelope::{Envelope, Place};
use crate::{GlobalTx, Result};

pub(super) async fn get(tx: &mut GlobalTx, place: &Place) -> Result<Option<Envelope>> {
    let query = sqlx::query_as!(
        Envelope,
        r#"SELECT version AS "version!", key_id AS "key_id!",
                  wrapped_key AS "wrapped_key!", ciphertext AS "ciphertext!"
           FROM secrets WHERE $1::uuid IS NULL AND purpose = $2 AND id = $3
           UNION ALL
           SELECT version, key_id, wrapped_key, ciphertext
           FROM tenant_secrets WHERE org_id = $1 AND purpose = $2 AND id = $3"#,
        place.org_id as Option<OrgId>,
        place.purpose,
        place.id,
    );
    Ok(query.fetch_optional(tx.conn()).await?)
}

pub(super) async fn put(tx: &mut GlobalTx, place: &Place, envelope: &Envelope) -> Result<()> {
    sqlx::query!(
        "WITH global AS (
             INSERT INTO secrets (purpose, id, version, key_id, wrapped_key, ciphertext)
             SELECT $2, $3, $4, $5, $6, $7 WHERE $1::uuid IS NULL
             ON CONFLICT (purpose, id)
             DO UPDATE SET version = $4, key_id = $5, wrapped_key = $6, ciphertext = $7
         )
         INSERT INTO tenant_secrets (org_id, purpose, id, version, key_id, wrapped_key, ciphertext)
         SELECT $1, $2, $3, $4, $5, $6, $7 WHERE $1 IS NOT NULL
         ON CONFLICT (org_id, purpose, id)
         DO UPDATE SET version = $4, key_id = $5, wrapped_key = $6, ciphertext = $7",
        place.org_id as Option<OrgId>,
        place.purpose,
        place.id,
        envelope.version,
        envelope.key_id,
        envelope.wrapped_key,
        envelope.ciphertext,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

pub(super) async fn delete(tx: &mut GlobalTx, place: &Place) -> Result<()> {
    sqlx::query!(
        "WITH global AS (DELETE FROM secrets WHERE $1::uuid IS NULL AND purpose = $2 AND id = $3)
         DELETE FROM tenant_secrets WHERE org_id = $1 AND purpose = $2 AND id = $3",
        place.org_id as Option<OrgId>,
        place.purpose,
        place.id,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Locks up to `limit` of the scope's rows that are under another key than `key_id`.
pub(super) async fn lock_stale(
    tx: &mut GlobalTx,
    org_id: Option<OrgId>,
    key_id: &str,
    limit: i64,
) -> Result<Vec<Place>> {
    let rows = sqlx::query!(
        r#"WITH global AS (
               SELECT purpose, id FROM secrets
               WHERE $1::uuid IS NULL AND key_id <> $2 LIMIT $3 FOR UPDATE
           ), tenant AS (
               SELECT purpose, id FROM tenant_secrets
               WHERE org_id = $1 AND key_id <> $2 LIMIT $3 FOR UPDATE
           )
           SELECT purpose AS "purpose!", id AS "id!" FROM global UNION ALL TABLE tenant"#,
        org_id as Option<OrgId>,
        key_id,
        limit,
    );
    let rows = rows.fetch_all(tx.conn()).await?;
    Ok(rows.into_iter().map(|row| Place { org_id, purpose: row.purpose, id: row.id }).collect())
}

pub(super) async fn count(tx: &mut GlobalTx, org_id: Option<OrgId>) -> Result<Vec<(String, i64)>> {
    let rows = sqlx::query!(
        r#"SELECT key_id AS "key_id!", count(*) AS "rows!"
           FROM secrets WHERE $1::uuid IS NULL GROUP BY key_id
           UNION ALL
           SELECT key_id, count(*) FROM tenant_secrets WHERE org_id = $1 GROUP BY key_id"#,
        org_id as Option<OrgId>,
    );
    Ok(rows.fetch_all(tx.conn()).await?.into_iter().map(|row| (row.key_id, row.rows)).collect())
}
