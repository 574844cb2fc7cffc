//! What the operator lays down for every tenant.

use domain::settings::Layer;
use llm::{Kind, Provider, Reach};
use secrecy::SecretString;
use url::Url;

#[derive(Debug, Clone, Default)]
pub struct Terms {
    pub(crate) review: Layer,
    provider_hosts: Vec<String>,
}

impl Terms {
    /// `review` is the operator's `[review]` table. Its choice of provider or CLI is left out: a
    /// tenant reviews with its own keys. `provider_hosts` may be private, and may use plain HTTP.
    pub fn new(mut review: Layer, provider_hosts: Vec<String>) -> Self {
        let names_a_payer =
            ["cli", "provider", "model", "models", "verifier_model", "fallback_model"];
        review.0.retain(|key, _| !names_a_payer.contains(&key.as_str()));
        Self { review, provider_hosts }
    }

    /// Every tenant's provider is made here, so none escapes the check on its address.
    pub(crate) fn provider(
        &self,
        name: &str,
        kind: Kind,
        base_url: Option<Url>,
        key: Option<SecretString>,
    ) -> Provider {
        let reach = Reach::for_tenant(base_url.as_ref(), &self.provider_hosts);
        Provider { name: name.to_owned(), kind, base_url, key, reach }
    }
}
