//! Moves every secret to the current master key, while the service runs.
//!
//! Each batch commits by itself and each row names its key, so a run that is cut short loses
//! nothing, and the next goes on from there.

use std::collections::BTreeMap;

use domain::OrgId;

use super::{Keyring, rows};
use crate::{Db, GlobalTx, Result};

const BATCH: i64 = 200;

/// Returns how many secrets it moved. Every process must list the current key before this runs.
pub async fn rewrap(db: &Db, keyring: &Keyring) -> Result<usize> {
    let (mut moved, mut stale) = (0, counts(db).await?);
    stale.retain(|count| count.key_id != keyring.current_id());
    for Count { scope, .. } in stale {
        while let count @ 1.. = rewrap_batch(db, keyring, scope).await? {
            moved += count;
        }
    }
    Ok(moved)
}

/// How many secrets each master key holds, by its id. A key that holds none can be thrown away.
pub async fn count_by_key(db: &Db) -> Result<BTreeMap<String, i64>> {
    let mut totals = BTreeMap::new();
    for count in counts(db).await? {
        *totals.entry(count.key_id).or_default() += count.held;
    }
    Ok(totals)
}

async fn rewrap_batch(db: &Db, keyring: &Keyring, scope: Option<OrgId>) -> Result<usize> {
    let mut tx = begin(db, scope).await?;
    let places = rows::lock_stale(&mut tx, scope, &keyring.current_id(), BATCH).await?;
    for place in &places {
        if let Some(envelope) = rows::get(&mut tx, place).await? {
            let envelope = envelope.rewrap(&keyring.derive(&place.purpose), place)?;
            rows::put(&mut tx, place, &envelope).await?;
        }
    }
    tx.commit().await?;
    Ok(places.len())
}

struct Count {
    /// `None` for the global table.
    scope: Option<OrgId>,
    key_id: String,
    held: i64,
}

async fn counts(db: &Db) -> Result<Vec<Count>> {
    let query = sqlx::query_as!(
        Count,
        r#"SELECT org AS "scope: OrgId", master_key AS "key_id!", held AS "held!"
           FROM count_secrets()"#
    );
    Ok(query.fetch_all(&db.pool).await?)
}

async fn begin(db: &Db, scope: Option<OrgId>) -> Result<GlobalTx> {
    match scope {
        Some(org_id) => Ok(db.tenant(org_id).await?.tx),
        None => db.global().await,
    }
}
