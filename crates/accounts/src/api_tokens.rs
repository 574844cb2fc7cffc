//! Tokens with which programs act for an organization.
//!
//! A token names its organization, so finding it crosses no tenants, and it starts with a fixed
//! word, so a secret scanner can know it.
//!
//! Invariant: a token is shown once, and only its hash is kept.

use chrono::{TimeDelta, Timelike};
use domain::{OrgId, Role, TokenId};
use secrecy::{ExposeSecret, SecretString};
use store::api_tokens::{self, ApiToken, Scope};
use store::audit::Action;
use store::organizations::{self, Organization};
use store::secrets::last_four;

use crate::links::{new_token, token_hash};
use crate::{Accounts, Caller, Error, Result, name};

const PREFIX: &str = "plumb_";
const MOST_TOKENS: usize = 50;
const REQUESTS_A_MINUTE: i32 = 600;

impl Accounts {
    /// With no `lifetime`, it lasts until it is revoked.
    pub async fn create_api_token(
        &self,
        admin: &Caller,
        org: OrgId,
        name: &str,
        scopes: &[Scope],
        lifetime: Option<TimeDelta>,
    ) -> Result<SecretString> {
        let name = name::parse(name)?;
        if scopes.is_empty() {
            return Err(Error::refused("Choose at least one thing that the token may do."));
        }
        let (mut tx, _) = self.begin_as(Role::Admin, admin, org).await?;
        if api_tokens::list(&mut tx).await?.len() >= MOST_TOKENS {
            let limit = format!("An organization can have {MOST_TOKENS} tokens. Revoke one first.");
            return Err(Error::refused(limit));
        }
        let secret = SecretString::from(format!("{PREFIX}{}_{}", org.0.simple(), new_token()));
        let now = self.clock.now();
        let token = ApiToken {
            id: TokenId::generate(),
            name,
            last_four: last_four(&secret),
            scopes: scopes.iter().map(Scope::to_string).collect(),
            created_by: admin.user.email.clone(),
            created_at: now,
            expires_at: lifetime.map(|lifetime| now + lifetime),
            last_used_at: None,
            uses: 0,
        };
        let added = api_tokens::add(&mut tx, &token, &token_hash(secret.expose_secret())).await;
        added.map_err(Error::if_taken(Error::invalid("name", "Another token has that name.")))?;
        let subject = format!("“{}” ({})", token.name, token.scopes.join(", "));
        self.commit_recorded(tx, admin, Action::CreateApiToken.on(subject)).await?;
        Ok(secret)
    }

    /// Returns its name.
    pub async fn revoke_api_token(
        &self,
        admin: &Caller,
        org: OrgId,
        id: TokenId,
    ) -> Result<String> {
        let (mut tx, _) = self.begin_as(Role::Admin, admin, org).await?;
        let name = api_tokens::delete(&mut tx, id).await?;
        let name = name.ok_or_else(|| Error::refused("That token has been revoked already."))?;
        self.commit_recorded(tx, admin, Action::RevokeApiToken.on(format!("“{name}”"))).await?;
        Ok(name)
    }

    /// Counts a request against the token's limit. `None` unless the token works now.
    pub async fn use_api_token(
        &self,
        secret: &str,
    ) -> store::Result<Option<(Organization, ApiToken)>> {
        let named = secret.strip_prefix(PREFIX).and_then(|rest| rest.split_once('_'));
        let Some(org) = named.and_then(|(org, _)| org.parse().ok()) else { return Ok(None) };
        let (mut tx, now) = (self.db.tenant(org).await?, self.clock.now());
        let Some(token) = api_tokens::note_use(&mut tx, &token_hash(secret), now).await? else {
            return Ok(None);
        };
        if token.uses > REQUESTS_A_MINUTE {
            let retry_after = TimeDelta::seconds(60 - i64::from(now.second()));
            return Err(store::Error::TooMany { retry_after });
        }
        let org = organizations::find(&mut tx).await?;
        tx.commit().await?;
        Ok(org.map(|org| (org, token)))
    }
}
