//! The worker's side of a tenant's keys: opening them for a review.

use std::collections::HashMap;

use domain::budget::Budgets;
use domain::settings::Layers;
use domain::{KeyId, RepoId};
use store::secrets::{Keyring, Opener, ProviderKey};
use store::{TenantTx, provider_keys};

use crate::keys::kind_of;
use crate::settings::Stack;
use crate::{Error, Result, Terms};

pub struct Setups {
    terms: Terms,
    opener: Opener<ProviderKey>,
}

/// What a repository is reviewed with, short of its own file.
pub struct Chosen {
    pub layers: Layers,
    pub budgets: Budgets,
    /// All of the tenant's, so that each name is known. Only those in `opened` hold a key.
    pub providers: Vec<llm::Provider>,
    pub opened: HashMap<String, KeyId>,
    /// Why there can be no review yet.
    pub lack: Option<String>,
}

impl Setups {
    pub fn new(terms: Terms, keyring: &Keyring) -> Self {
        Self { terms, opener: keyring.opener() }
    }

    pub async fn of_repository(&self, tx: &mut TenantTx, repository: RepoId) -> Result<Chosen> {
        let stack = Stack::read(tx, &self.terms, Some(repository)).await?;
        let (layers, keys) = (stack.layers(), provider_keys::list(tx).await?);
        // Settings that do not resolve are reported by the review, which resolves them again.
        let settings = layers.resolve().unwrap_or_default();
        let names: Vec<_> = keys.iter().map(|key| key.name.as_str()).collect();

        let (mut providers, mut opened) = (Vec::new(), HashMap::new());
        for key in &keys {
            let mut secret = None;
            // The repository's file can name no other provider than these.
            if settings.chooses(&key.name, &names) {
                secret = self.opener.open(tx, key.secret_id()).await?;
                opened.insert(key.name.clone(), key.id);
                // A key is replaced in one transaction, which may have ended since the list was read.
                if secret.is_none() && !key.fingerprint.is_empty() {
                    return Err(Error::refused("A key changed while it was being read."));
                }
            }
            let base_url = key.base_url.as_deref().map(str::parse).transpose();
            let base_url = base_url.map_err(|_| Error::refused("A key's address is damaged."))?;
            providers.push(self.terms.provider(&key.name, kind_of(key)?, base_url, secret));
        }
        let lack = match keys.is_empty() {
            true => Some("No model key is set up yet.".to_owned()),
            false => crate::settings::lack(&settings, &keys).map(|(_, problem)| problem),
        };
        Ok(Chosen { layers, budgets: stack.budgets(), providers, opened, lack })
    }
}
