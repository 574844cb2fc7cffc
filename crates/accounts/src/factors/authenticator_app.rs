//! Six-digit codes from an authenticator app (RFC 6238).
//!
//! A code is good for its 30 seconds and for those on either side, so one that was overheard
//! would work again. Hence the step of the last accepted code is kept, and only a later one passes.

use anyhow::Context;
use secrecy::ExposeSecret;
use store::GlobalTx;
use store::audit::Action;
use store::factors::authenticator_apps::{self, AuthenticatorApp};
use store::secrets::{self, TotpSeed};
use store::users::User;
use totp_rs::{Builder, Secret, Totp};

use super::{Checked, RecoveryCodes, normalize};
use crate::limits::MAX_STRAIGHT_FAILURES;
use crate::{Accounts, Caller, Error, Result};

const WRONG: &str = "That code is wrong or has been used. Enter the next one that your app shows.";
const LOCKED: &str = "After too many wrong codes, your app is switched off. Use a recovery code.";

/// The seed of an app that is not yet confirmed, in the two forms that apps take.
pub struct AppSetup {
    pub base32_key: String,
    pub otpauth_url: String,
}

impl Accounts {
    /// Makes a new seed. It counts for nothing until [`Accounts::confirm_app`].
    pub async fn begin_app_setup(&self, caller: &Caller) -> Result<()> {
        let (mut tx, user) = self.begin_change(caller).await?;
        if user.has_authenticator_app {
            return Err(Error::refused("You have an authenticator app already. Remove it first."));
        }
        self.seed_sealer.seal(&mut tx, user.id, &Secret::generate().to_base32().into()).await?;
        Ok(tx.commit().await?)
    }

    /// `None` unless a set-up is under way: a confirmed seed is never shown again.
    pub async fn app_setup(&self, user: &User) -> Result<Option<AppSetup>> {
        let totp = self.totp(&mut self.db.global().await?, user).await?;
        let Some(totp) = totp.filter(|_| !user.has_authenticator_app) else { return Ok(None) };
        let otpauth_url = totp.to_url().context("cannot write the otpauth URL")?;
        Ok(Some(AppSetup { base32_key: totp.secret().to_base32(), otpauth_url }))
    }

    pub async fn confirm_app(&self, caller: &Caller, code: &str) -> Result<Option<RecoveryCodes>> {
        let (mut tx, user) = self.begin_change(caller).await?;
        let totp = self.totp(&mut tx, &user).await?.filter(|_| !user.has_authenticator_app);
        let totp = totp.ok_or_else(|| Error::refused("No authenticator app is being set up."))?;
        let wrong = "That code does not match. Check your phone's clock, and enter the next code.";
        let step = self.step_of(&totp, &normalize(code));
        let last_step = step.ok_or_else(|| Error::invalid("code", wrong))?;
        authenticator_apps::put(&mut tx, user.id, &AuthenticatorApp { last_step, failures: 0 })
            .await?;
        let what = "An authenticator app was added to your account.";
        self.commit_added_factor(tx, caller, &user, Action::AddAuthenticatorApp.into(), what).await
    }

    pub async fn remove_app(&self, caller: &Caller) -> Result<()> {
        let (mut tx, user) = self.begin_change(caller).await?;
        if !user.has_authenticator_app {
            return Ok(());
        }
        authenticator_apps::delete(&mut tx, user.id).await?;
        secrets::delete::<TotpSeed>(&mut tx, user.id).await?;
        let what = "The authenticator app was removed from your account.";
        self.commit_removed_factor(tx, caller, &user, Action::RemoveAuthenticatorApp.into(), what)
            .await
    }

    /// The caller holds the user's row, so of two requests with one code the second finds it used.
    pub(super) async fn check_app_code(
        &self,
        tx: &mut GlobalTx,
        user: &User,
        code: &str,
    ) -> Result<Checked> {
        let Some(app) = authenticator_apps::find(tx, user.id).await? else {
            return Ok(Checked::Wrong(super::recovery_codes::WRONG));
        };
        if app.failures >= MAX_STRAIGHT_FAILURES {
            return Ok(Checked::Wrong(LOCKED));
        }
        let totp = self.totp(tx, user).await?.context("an authenticator app has no seed")?;
        let (app, checked) = match self.step_of(&totp, code).filter(|step| *step > app.last_step) {
            Some(last_step) => (AuthenticatorApp { last_step, failures: 0 }, Checked::Right),
            None => (AuthenticatorApp { failures: app.failures + 1, ..app }, Checked::Wrong(WRONG)),
        };
        authenticator_apps::put(tx, user.id, &app).await?;
        Ok(checked)
    }

    async fn totp(&self, tx: &mut GlobalTx, user: &User) -> Result<Option<Totp>> {
        let Some(seed) = self.seed_opener.open(tx, user.id).await? else { return Ok(None) };
        let totp = Builder::new()
            .with_secret(
                Secret::try_from_base32(seed.expose_secret()).context("a seed is damaged")?,
            )
            .with_issuer(Some("Plumbline"))
            // A colon would end the issuer in the URL's label.
            .with_account_name(user.email.replace(':', ""))
            .build();
        Ok(Some(totp.context("a seed is unusable")?))
    }

    fn step_of(&self, totp: &Totp, code: &str) -> Option<i64> {
        totp.check(code, self.clock.now().timestamp().try_into().ok()?)?.try_into().ok()
    }
}
