//! Passkeys and security keys (WebAuthn).
//!
//! The authenticator must check its user, by PIN or fingerprint, so one of these is both factors.
//! A key with no room to store a credential works too, once we know whose keys to ask for.

use std::net::IpAddr;

use anyhow::Context;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chrono::TimeDelta;
use domain::PasskeyId;
use serde::Serialize;
use serde_json::{Value, json};
use store::audit::Action;
use store::factors::passkeys::{self, Passkey};
use store::sessions::SessionKey;
use store::users::{self, User};
use store::{GlobalTx, challenges};
use url::Url;
use webauthn_rs::prelude::{self as webauthn, PublicKeyCredential, Webauthn, WebauthnBuilder};

use super::RecoveryCodes;
use crate::limits::Limit;
use crate::{Accounts, Caller, Error, Proof, Result, name};

const CHALLENGE_LIFETIME: TimeDelta = TimeDelta::minutes(5);
const MAX_PASSKEYS: usize = 20;
const REGISTRATION: &str = "passkey registration";
const SIGN_IN: &str = "passkey sign-in";

/// The options for `navigator.credentials`, in WebAuthn's JSON form.
pub type PasskeyCeremony = Value;

/// `None` for a URL whose host is an IP address, which WebAuthn does not allow.
pub(crate) fn relying_party(public_url: &Url) -> Option<Webauthn> {
    WebauthnBuilder::new(public_url.domain()?, public_url).ok()?.rp_name("Plumbline").build().ok()
}

impl Accounts {
    pub fn passkeys_available(&self) -> bool {
        self.webauthn.is_some()
    }

    pub async fn begin_passkey_registration(
        &self,
        user: &User,
        session: SessionKey,
    ) -> Result<PasskeyCeremony> {
        let known = self.factors(user).await?.passkeys;
        let known = known.into_iter().map(|passkey| passkey.credential_id).collect();
        let (options, state) = self
            .webauthn()?
            .start_passkey_registration(user.id.0, &user.email, &user.name, Some(known))
            .context("cannot begin a passkey registration")?;
        self.keep_challenge(session, REGISTRATION, &state).await?;
        let mut options = json!(options.public_key);
        // The library discourages this, but only a stored credential signs in with no password.
        options["authenticatorSelection"]["residentKey"] = json!("preferred");
        Ok(options)
    }

    /// `answer` is the browser's credential, as JSON.
    pub async fn add_passkey(
        &self,
        caller: &Caller,
        session: SessionKey,
        name: &str,
        answer: &str,
    ) -> Result<Option<RecoveryCodes>> {
        let (name, now, webauthn) = (name::parse(name)?, self.clock.now(), self.webauthn()?);
        let state = challenges::take(&self.db, session, REGISTRATION, now).await?;
        let key = state.zip(serde_json::from_str(answer).ok());
        let key = key
            .and_then(|(state, answer)| webauthn.finish_passkey_registration(&answer, &state).ok());
        let key = key.ok_or_else(|| {
            Error::refused(
                "That passkey was not accepted. It must ask for a PIN, fingerprint or face.",
            )
        })?;

        let (mut tx, user) = self.begin_change(caller).await?;
        if passkeys::list(&mut tx, user.id).await?.len() >= MAX_PASSKEYS {
            return Err(Error::refused(format!(
                "You can have {MAX_PASSKEYS} passkeys. Remove one first."
            )));
        }
        let passkey = Passkey {
            id: PasskeyId::generate(),
            name,
            credential_id: key.cred_id().clone(),
            credential: json!(key),
            created_at: now,
            last_used_at: None,
        };
        let taken = Error::refused("That passkey is registered already.");
        passkeys::put(&mut tx, user.id, &passkey).await.map_err(Error::if_taken(taken))?;
        let (event, what) =
            (Action::AddPasskey.on(passkey.name), "A passkey was added to your account.");
        self.commit_added_factor(tx, caller, &user, event, what).await
    }

    /// Returns whether the caller had it.
    pub async fn remove_passkey(&self, caller: &Caller, id: PasskeyId) -> Result<bool> {
        let (mut tx, user) = self.begin_change(caller).await?;
        let Some(name) = passkeys::delete(&mut tx, user.id, id).await? else { return Ok(false) };
        let what = "A passkey was removed from your account.";
        self.commit_removed_factor(tx, caller, &user, Action::RemovePasskey.on(name), what).await?;
        Ok(true)
    }

    /// Call it before making a session for a stranger's challenge.
    pub async fn admit_challenge(&self, ip: IpAddr) -> Result<()> {
        self.admit(&Limit::challenges(ip)).await
    }

    /// Names the keys of `user`, who has shown who they are already. With none, it names no key.
    pub async fn begin_passkey_sign_in(
        &self,
        user: Option<&User>,
        session: SessionKey,
    ) -> Result<PasskeyCeremony> {
        let ceremony = self.webauthn()?.start_discoverable_authentication();
        let (options, state) = ceremony.context("cannot begin a passkey sign-in")?;
        self.keep_challenge(session, SIGN_IN, &state).await?;
        let mut options = json!(options.public_key);
        if let Some(user) = user {
            let describe = |passkey: &Passkey| json!({ "type": "public-key", "id": URL_SAFE_NO_PAD.encode(&passkey.credential_id) });
            options["allowCredentials"] =
                self.factors(user).await?.passkeys.iter().map(describe).collect();
        }
        Ok(options)
    }

    pub async fn check_passkey(
        &self,
        session: SessionKey,
        answer: &str,
        ip: IpAddr,
    ) -> Result<Proof> {
        let refused =
            || Error::refused("That passkey was not accepted. Try again, or sign in another way.");
        let state = challenges::take(&self.db, session, SIGN_IN, self.clock.now()).await?;
        let answer: Option<PublicKeyCredential> = serde_json::from_str(answer).ok();
        let (state, answer) = state.zip(answer).ok_or_else(refused)?;

        let mut tx = self.db.global().await?;
        let owner = passkeys::owner(&mut tx, answer.get_credential_id()).await?;
        if let Some(owner) = owner
            && let Some(user) = users::lock(&mut tx, owner).await?
            && self.accept_signature(&mut tx, &user, &answer, state).await?
        {
            tx.commit().await?;
            return self.prove(&user, "passkey", ip).await;
        }
        self.record_refusal(&mut tx, owner, ip, Action::SignIn, "passkey").await?;
        tx.commit().await?;
        Err(refused())
    }

    /// The key is read under the user's lock, so its counter is compared with the very last use.
    async fn accept_signature(
        &self,
        tx: &mut GlobalTx,
        user: &User,
        answer: &PublicKeyCredential,
        state: webauthn::DiscoverableAuthentication,
    ) -> Result<bool> {
        let mut stored = passkeys::list(tx, user.id).await?.into_iter();
        let stored = stored.find(|passkey| passkey.credential_id == answer.get_credential_id());
        let Some(stored) = stored else { return Ok(false) };
        let mut key: webauthn::Passkey =
            serde_json::from_value(stored.credential).context("a stored passkey is damaged")?;
        let checked = self.webauthn()?.finish_discoverable_authentication_v2(answer, state, &key);
        let Ok(result) = checked else { return Ok(false) };
        key.update_credential(&result);
        let used =
            Passkey { credential: json!(key), last_used_at: Some(self.clock.now()), ..stored };
        passkeys::put(tx, user.id, &used).await?;
        Ok(true)
    }

    async fn keep_challenge(
        &self,
        session: SessionKey,
        kind: &str,
        state: &impl Serialize,
    ) -> Result<()> {
        let expires_at = self.clock.now() + CHALLENGE_LIFETIME;
        Ok(challenges::put(&self.db, session, kind, state, expires_at).await?)
    }

    fn webauthn(&self) -> Result<&Webauthn> {
        let unavailable =
            "Passkeys are unavailable, because this service's address is not a domain name.";
        self.webauthn.as_ref().ok_or_else(|| Error::refused(unavailable))
    }
}
