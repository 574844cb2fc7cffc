//! Adding, replacing and deleting a tenant's provider keys.
//!
//! Invariant: a key is checked and sealed together with its address, and is never read back here.
//! So no edit can send a saved key somewhere new.

mod check;

use domain::settings::Layer;
use domain::{KeyId, OrgId, Repository};
use llm::{Kind, Provider};
use secrecy::ExposeSecret;
use serde_json::Value;
use sha2::{Digest, Sha256};
use store::audit::{self, Action, Actor};
use store::provider_keys::{self, SavedKey};
use store::secrets::{self, Keyring, ProviderKey, Sealer};
use store::{Db, TenantTx, layers};

pub use check::KeyInput;

use crate::{Error, Result, Terms};

const MAX_KEYS: usize = 20;
/// The settings that name a model as `provider/model`.
const EXTRA_MODELS: [&str; 3] = ["fallback_model", "verifier_model", "models"];

pub struct Keys {
    db: Db,
    terms: Terms,
    sealer: Sealer<ProviderKey>,
    models: llm::Client,
}

impl Keys {
    pub fn new(db: Db, keyring: &Keyring, terms: Terms) -> Self {
        Self { db, terms, sealer: keyring.sealer(), models: llm::Client::new() }
    }

    /// Returns whether it became the organization's default.
    pub async fn add(&self, org: OrgId, input: &KeyInput, actor: &Actor) -> Result<bool> {
        let provider = input.provider(&self.terms)?;
        has_room(&provider_keys::list(&mut self.db.tenant(org).await?).await?, &provider.name)?;
        let models = self.check(org, &provider, &input.model, actor).await?;

        let mut tx = self.db.tenant(org).await?;
        layers::lock(&mut tx).await?;
        let others = provider_keys::list(&mut tx).await?;
        has_room(&others, &provider.name)?;
        self.put(&mut tx, &provider, &models, actor).await?;
        audit::record(&mut tx, actor, Action::AddKey.on(subject(&provider))).await?;

        let [mut layer, _] = layers::read(&mut tx, None).await?;
        let is_default = !others.iter().any(|other| chooses(&layer, &other.name));
        if is_default {
            let model = provider.kind.alias("default").map_or(input.model.trim(), |_| "default");
            layer.set(&["provider"], Some(provider.name.into()));
            layer.set(&["model"], Some(model.into()));
            layers::write(&mut tx, None, &layer).await?;
        }
        tx.commit().await?;
        Ok(is_default)
    }

    /// Takes the place of the key with the input's name, which stays if the new one fails its check.
    pub async fn replace(&self, org: OrgId, input: &KeyInput, actor: &Actor) -> Result<()> {
        let provider = input.provider(&self.terms)?;
        let models = self.check(org, &provider, &input.model, actor).await?;

        let mut tx = self.db.tenant(org).await?;
        take_out(&mut tx, &provider.name).await?;
        self.put(&mut tx, &provider, &models, actor).await?;
        audit::record(&mut tx, actor, Action::ReplaceKey.on(subject(&provider))).await?;
        Ok(tx.commit().await?)
    }

    /// What chose the key goes on naming it, and is skipped: code never moves to another provider
    /// unasked. Its fallback, verifier and panel models go, because their names would now read as
    /// ids of another provider's models.
    pub async fn delete(&self, org: OrgId, name: &str, actor: &Actor) -> Result<()> {
        let mut tx = self.db.tenant(org).await?;
        take_out(&mut tx, name).await?;
        let [shared, _] = layers::read(&mut tx, None).await?;
        let own = layers::of_repositories(&mut tx).await?;
        let own = own.into_iter().map(|(repository, layer)| (Some(repository.id), layer));
        for (repository, mut layer) in own.chain([(None, shared)]) {
            if forget_models(&mut layer, name) {
                layers::write(&mut tx, repository, &layer).await?;
            }
        }
        audit::record(&mut tx, actor, Action::DeleteKey.on(name)).await?;
        Ok(tx.commit().await?)
    }

    async fn put(
        &self,
        tx: &mut TenantTx,
        provider: &Provider,
        models: &[String],
        actor: &Actor,
    ) -> Result<()> {
        let secret = provider.key.as_ref();
        // A service account's file ends in a brace, whoever's it is.
        let ending = secret.filter(|_| provider.kind != Kind::Vertex).map(secrets::last_four);
        let digest = secret.map(|secret| Sha256::digest(secret.expose_secret()));
        let key = SavedKey {
            id: KeyId::generate(),
            name: provider.name.clone(),
            kind: provider.kind.to_string(),
            base_url: provider.base_url.as_ref().map(ToString::to_string),
            fingerprint: digest.map(|digest| hex::encode(&digest[..4])).unwrap_or_default(),
            last_four: ending.unwrap_or_default(),
            saved_at: actor.at,
            last_used_at: None,
            last_failure: None,
        };
        provider_keys::add(tx, &key, models).await?;
        if let Some(secret) = secret {
            self.sealer.seal(tx, key.secret_id(), secret).await?;
        }
        Ok(())
    }
}

/// What relies on a key.
pub struct Reliance {
    pub is_default: bool,
    pub repositories: Vec<Repository>,
    /// For a fallback, a verifier or a member of a panel.
    pub as_extra: Vec<Repository>,
}

impl Reliance {
    pub async fn on(tx: &mut TenantTx, name: &str) -> Result<Self> {
        let [shared, _] = layers::read(tx, None).await?;
        let all = layers::of_repositories(tx).await?;
        let those = |keys: &[&str], relies: fn(&Layer, &str, &str) -> bool| {
            let relies_by = |own, key| {
                relies(if Layer::get(own, &[key]).is_some() { own } else { &shared }, key, name)
            };
            let relying = all.iter().filter(|(_, own)| keys.iter().any(|key| relies_by(own, key)));
            relying.map(|(repository, _)| repository.clone()).collect()
        };
        Ok(Self {
            is_default: chooses(&shared, name),
            repositories: those(&["provider"], |layer, _, name| chooses(layer, name)),
            as_extra: those(&EXTRA_MODELS, names_a_model),
        })
    }
}

/// Fails only for a key that a later release saved.
pub fn kind_of(key: &SavedKey) -> Result<Kind> {
    let unknown = |_| Error::refused(format!("The key `{}` is of an unknown kind.", key.name));
    key.kind.parse().map_err(unknown)
}

/// Whether the layer names this key as its provider.
pub fn chooses(layer: &Layer, name: &str) -> bool {
    layer.get(&["provider"]).is_some_and(|provider| provider == name)
}

/// Whether the layer's `key` names a model of this provider.
fn names_a_model(layer: &Layer, key: &str, provider: &str) -> bool {
    match layer.get(&[key]) {
        Some(Value::Array(panel)) => panel.iter().any(|model| is_of(model, provider)),
        model => model.is_some_and(|model| is_of(model, provider)),
    }
}

/// Returns whether the layer named any model of this provider.
fn forget_models(layer: &mut Layer, provider: &str) -> bool {
    let mut keys = EXTRA_MODELS.to_vec();
    keys.retain(|key| names_a_model(layer, key, provider));
    for &key in &keys {
        let panel = layer.get(&[key]).and_then(Value::as_array).into_iter().flatten();
        let rest: Vec<_> = panel.filter(|model| !is_of(model, provider)).cloned().collect();
        layer.set(&[key], (!rest.is_empty()).then(|| rest.into()));
    }
    !keys.is_empty()
}

fn is_of(model: &Value, provider: &str) -> bool {
    let named = model.as_str().and_then(|model| model.split_once('/'));
    named.is_some_and(|(prefix, _)| prefix.trim().eq_ignore_ascii_case(provider))
}

fn has_room(keys: &[SavedKey], name: &str) -> Result<()> {
    if keys.iter().any(|key| key.name == name) {
        return Err(Error::invalid("name", "Another key has this name."));
    }
    if keys.len() >= MAX_KEYS {
        return Err(Error::refused(format!(
            "An organization can have {MAX_KEYS} keys. Delete one first."
        )));
    }
    Ok(())
}

async fn take_out(tx: &mut TenantTx, name: &str) -> Result<()> {
    layers::lock(tx).await?;
    let key = provider_keys::list(tx).await?.into_iter().find(|key| key.name == name);
    let key = key.ok_or_else(|| Error::refused("Someone has just deleted this key."))?;
    Ok(provider_keys::delete(tx, &key).await?)
}

fn subject(provider: &Provider) -> String {
    match &provider.base_url {
        Some(url) => format!("{} at {url}", provider.name),
        None => provider.name.clone(),
    }
}
