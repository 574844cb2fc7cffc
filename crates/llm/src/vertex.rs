//! Vertex takes no API key. A service account signs a claim, and Google trades it for a token.

use std::time::Duration;

use domain::{Failure, FailureKind};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;
use url::Url;

use crate::Provider;
use crate::wire::{self, Fault};

const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";
const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const LIFETIME_SECS: u64 = 3600;

#[derive(Deserialize)]
pub(crate) struct ServiceAccount {
    pub project_id: String,
    client_email: String,
    private_key: SecretString,
    token_uri: Option<Url>,
}

pub(crate) struct Token {
    pub secret: SecretString,
    pub renew_at: Instant,
}

#[derive(Deserialize)]
struct Grant {
    access_token: SecretString,
    expires_in: u64,
}

impl ServiceAccount {
    pub fn of(provider: &Provider) -> Result<Self, Failure> {
        // serde's message could quote the key.
        serde_json::from_str(provider.key().unwrap_or_default()).map_err(|_| unusable(provider))
    }

    pub async fn mint(&self, http: &reqwest::Client, provider: &Provider) -> Result<Token, Fault> {
        let url = self.token_url(provider);
        let assertion = self.sign(url).map_err(|_| unusable(provider))?;
        let form = [
            ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"),
            ("assertion", &assertion),
        ];
        let grant = wire::fetch_json::<Grant>(http.post(url).form(&form), provider).await;
        let grant = grant.map_err(|fault| match fault {
            Fault::Final(failure) if failure.reason != FailureKind::Settings => {
                Fault::Final(provider.failure(
                    FailureKind::KeyRejected,
                    "has a service account that Google did not accept",
                    "The key's owner can replace it.",
                ))
            }
            other => other,
        })?;
        let half_life = Duration::from_secs(grant.expires_in.min(LIFETIME_SECS) / 2);
        Ok(Token { secret: grant.access_token, renew_at: Instant::now() + half_life })
    }

    /// A tenant writes the key file, so it may name only a server that `base_url` already does.
    fn token_url(&self, provider: &Provider) -> &str {
        match (&self.token_uri, &provider.base_url) {
            (Some(named), Some(base)) if named.origin() == base.origin() => named.as_str(),
            _ => TOKEN_URL,
        }
    }

    fn sign(&self, audience: &str) -> jsonwebtoken::errors::Result<String> {
        let now = jsonwebtoken::get_current_timestamp();
        let claims = json!({
            "iss": self.client_email, "scope": SCOPE, "aud": audience,
            "iat": now, "exp": now + LIFETIME_SECS,
        });
        let key = EncodingKey::from_rsa_pem(self.private_key.expose_secret().as_bytes())?;
        jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &key)
    }
}

fn unusable(provider: &Provider) -> Failure {
    provider.misconfigured("needs the JSON key file of a service account as its key")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Kind, Reach};

    #[test]
    fn a_key_file_cannot_send_us_to_a_server_of_its_choice() {
        let key = json!({
            "project_id": "p", "client_email": "e", "private_key": "k",
            "token_uri": "http://internal.test/token",
        });
        for base_url in [None, "https://gateway.test/v1".parse().ok()] {
            let (name, key) = ("vertex".to_owned(), Some(key.to_string().into()));
            let provider =
                Provider { name, kind: Kind::Vertex, base_url, key, reach: Reach::Public };
            assert_eq!(ServiceAccount::of(&provider).unwrap().token_url(&provider), TOKEN_URL);
        }
    }
}
