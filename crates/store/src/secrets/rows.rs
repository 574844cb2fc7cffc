//! Reads and writes envelopes, in the tenants' table or in the global one.
//!
//! Postgres asks for rights on every table that a query names, and a role may have only one of these.

use domain::OrgId;

use super::envelope::{Envelope, Place};
use crate::{GlobalTx, Result};

pub(super) async fn get(tx: &mut GlobalTx, place: &Place) -> Result<Option<Envelope>> {
    let Place { org_id, purpose, id } = place;
    Ok(match org_id {
        None => {
            let query = sqlx::query_as!(
                Envelope,
                "SELECT version, key_id, wrapped_key, ciphertext FROM secrets
                 WHERE purpose = $1 AND id = $2",
                purpose,
                id,
            );
            query.fetch_optional(tx.conn()).await?
        }
        Some(org) => {
            let query = sqlx::query_as!(
                Envelope,
                "SELECT version, key_id, wrapped_key, ciphertext FROM tenant_secrets
                 WHERE purpose = $1 AND id = $2 AND org_id = $3",
                purpose,
                id,
                org.0,
            );
            query.fetch_optional(tx.conn()).await?
        }
    })
}

pub(super) async fn put(tx: &mut GlobalTx, place: &Place, envelope: &Envelope) -> Result<()> {
    let Envelope { version, key_id, wrapped_key, ciphertext } = envelope;
    let query = match place.org_id {
        None => sqlx::query!(
            "INSERT INTO secrets (purpose, id, version, key_id, wrapped_key, ciphertext)
             VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (purpose, id)
             DO UPDATE SET version = $3, key_id = $4, wrapped_key = $5, ciphertext = $6",
            place.purpose,
            place.id,
            version,
            key_id,
            wrapped_key,
            ciphertext,
        ),
        Some(org) => sqlx::query!(
            "INSERT INTO tenant_secrets (purpose, id, version, key_id, wrapped_key, ciphertext, org_id)
             VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (org_id, purpose, id)
             DO UPDATE SET version = $3, key_id = $4, wrapped_key = $5, ciphertext = $6",
            place.purpose,
            place.id,
            version,
            key_id,
            wrapped_key,
            ciphertext,
            org.0,
        ),
    };
    query.execute(tx.conn()).await?;
    Ok(())
}

pub(super) async fn delete(tx: &mut GlobalTx, place: &Place) -> Result<()> {
    let Place { org_id, purpose, id } = place;
    let query = match org_id {
        None => sqlx::query!("DELETE FROM secrets WHERE purpose = $1 AND id = $2", purpose, id),
        Some(org) => sqlx::query!(
            "DELETE FROM tenant_secrets WHERE purpose = $1 AND id = $2 AND org_id = $3",
            purpose,
            id,
            org.0,
        ),
    };
    query.execute(tx.conn()).await?;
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
