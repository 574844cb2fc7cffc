//! The settings and provider keys that a worker reviews a hosted tenant's repository with.

use domain::RepoId;
use domain::settings::{Layer, Layers};
use store::TenantTx;

use crate::Result;

pub struct Setups {
    /// The operator's `[review]` table.
    base: Layer,
}

impl Setups {
    /// The operator's own choice of provider or CLI is left out: a tenant reviews with its own keys.
    pub fn new(mut base: Layer) -> Self {
        let names_a_payer = ["cli", "provider", "model", "verifier_model", "fallback_model"];
        base.0.retain(|key, _| !names_a_payer.contains(&key.as_str()));
        Self { base }
    }

    /// The layers, least specific first, and the providers that they may name. With no provider,
    /// the review is skipped as not set up.
    pub async fn of_repository(
        &self,
        _tx: &mut TenantTx,
        _repository: RepoId,
    ) -> Result<(Layers, Vec<llm::Provider>)> {
        Ok((Layers::from_iter([self.base.clone()]), Vec::new()))
    }
}
