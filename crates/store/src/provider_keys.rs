//! All that is known of a tenant's provider keys without opening one.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use domain::{Failure, KeyId};
use sha2::{Digest, Sha256};
use sqlx::types::Json;

use crate::{Result, TenantTx};

#[derive(Debug, Clone)]
pub struct SavedKey {
    pub id: KeyId,
    /// What settings call it.
    pub name: String,
    pub kind: String,
    pub base_url: Option<String>,
    /// Empty for a server that takes no key.
    pub fingerprint: String,
    pub last_four: String,
    pub saved_at: DateTime<Utc>,
    /// When a review last used it. A result that stays the same is written only now and then.
    pub last_used_at: Option<DateTime<Utc>>,
    /// What failed then.
    pub last_failure: Option<Failure>,
}

impl SavedKey {
    /// What its secret is sealed under. It covers where the key is sent, so a row that has been
    /// pointed elsewhere has no secret.
    pub fn secret_id(&self) -> String {
        let address = format!("{}\0{}", self.kind, self.base_url.as_deref().unwrap_or_default());
        format!("{}/{}", self.id, hex::encode(Sha256::digest(address)))
    }
}

/// Ordered by name.
pub async fn list(tx: &mut TenantTx) -> Result<Vec<SavedKey>> {
    let rows = sqlx::query!(
        r#"SELECT id, name, kind, base_url, fingerprint, last_four, saved_at, last_used_at,
                  last_failure AS "last_failure: Json<Failure>"
           FROM provider_keys WHERE org_id = $1 ORDER BY name"#,
        tx.org_id().0,
    )
    .map(|row| SavedKey {
        id: row.id.into(),
        name: row.name,
        kind: row.kind,
        base_url: row.base_url,
        fingerprint: row.fingerprint,
        last_four: row.last_four,
        saved_at: row.saved_at,
        last_used_at: row.last_used_at,
        last_failure: row.last_failure.map(|failure| failure.0),
    });
    Ok(rows.fetch_all(tx.conn()).await?)
}

/// Each key's name, with the models that its provider listed.
pub async fn models(tx: &mut TenantTx) -> Result<HashMap<String, Vec<String>>> {
    let query =
        sqlx::query!("SELECT name, models FROM provider_keys WHERE org_id = $1", tx.org_id().0);
    Ok(query.map(|row| (row.name, row.models)).fetch_all(tx.conn()).await?.into_iter().collect())
}

pub async fn add(tx: &mut TenantTx, key: &SavedKey, models: &[String]) -> Result<()> {
    sqlx::query!(
        "INSERT INTO provider_keys
             (org_id, id, name, kind, base_url, fingerprint, last_four, models, saved_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        tx.org_id().0,
        key.id.0,
        key.name,
        key.kind,
        key.base_url,
        key.fingerprint,
        key.last_four,
        models,
        key.saved_at,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Deletes the sealed key too.
pub async fn delete(tx: &mut TenantTx, key: &SavedKey) -> Result<()> {
    let (org, id) = (tx.org_id(), key.id);
    sqlx::query!("DELETE FROM provider_keys WHERE org_id = $1 AND id = $2", org.0, id.0)
        .execute(tx.conn())
        .await?;
    crate::secrets::delete::<crate::secrets::ProviderKey>(tx, key.secret_id()).await
}

/// The same kind of result within five minutes changes no row, and so locks none.
pub async fn record_use(tx: &mut TenantTx, id: KeyId, failure: Option<&Failure>) -> Result<()> {
    sqlx::query!(
        "UPDATE provider_keys
         SET last_used_at = now(), last_failure = $3::text::json, mailed = mailed AND $3 IS NOT NULL
         WHERE org_id = $1 AND id = $2 AND (
             last_used_at IS NULL OR last_used_at < now() - interval '5 minutes'
             OR last_failure ->> 'reason' IS DISTINCT FROM $4)",
        tx.org_id().0,
        id.0,
        failure.map(serde_json::to_string).transpose()?,
        failure.map(|failure| <&str>::from(failure.reason)),
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// The addresses of owners and admins, for the first who asks since the key last worked.
pub async fn claim_mail(tx: &mut TenantTx, id: KeyId) -> Result<Vec<String>> {
    let query = sqlx::query_scalar!(
        "WITH claimed AS (
             UPDATE provider_keys SET mailed = true
             WHERE org_id = $1 AND id = $2 AND NOT mailed RETURNING org_id)
         SELECT email FROM claimed JOIN memberships USING (org_id) JOIN users ON users.id = user_id
         WHERE role >= 'admin' AND suspended_at IS NULL",
        tx.org_id().0,
        id.0,
    );
    Ok(query.fetch_all(tx.conn()).await?)
}
