//! Second factors: an authenticator app, passkeys, and recovery codes for when those are lost.
//!
//! Invariant: a user has recovery codes only beside a second factor, and gets them with the first.

mod authenticator_app;
mod passkeys;
mod recovery_codes;
mod reset;

use std::net::IpAddr;

use store::GlobalTx;
use store::audit::{Action, Event};
use store::factors::passkeys::Passkey;
use store::users::User;

pub use authenticator_app::AppSetup;
pub use passkeys::PasskeyCeremony;
pub(crate) use passkeys::relying_party;
pub use recovery_codes::RecoveryCodes;

use crate::changes::check_still_usable;
use crate::limits::Limit;
use crate::sign_in::lock_unchanged;
use crate::{Accounts, Caller, Error, Halfway, Proof, Result};

pub struct Factors {
    pub passkeys: Vec<Passkey>,
    pub recovery_codes_left: i64,
}

/// What came of a code. A failure is committed too, since it is counted.
enum Checked {
    Right,
    Wrong(&'static str),
}

impl Accounts {
    pub async fn factors(&self, user: &User) -> Result<Factors> {
        let mut tx = self.db.global().await?;
        Ok(Factors {
            passkeys: store::factors::passkeys::list(&mut tx, user.id).await?,
            recovery_codes_left: store::factors::recovery_codes::count(&mut tx, user.id).await?,
        })
    }

    /// Finishes a sign-in with a code from the authenticator app, or with a recovery code.
    pub async fn check_code(&self, halfway: &Halfway, typed: &str, ip: IpAddr) -> Result<Proof> {
        if self.halfway_user(halfway).await?.is_none() {
            return Err(Error::refused("That took too long. Sign in again."));
        }
        let limits = Limit::codes(halfway.user_id);
        self.admit(&limits).await?;

        let code = normalize(typed);
        let mut tx = self.db.global().await?;
        let user = lock_unchanged(&mut tx, halfway.user_id, halfway.generation).await?;
        let (factor, checked) = if code.len() == recovery_codes::LENGTH {
            ("recovery code", self.spend_recovery_code(&mut tx, &user, &code, ip).await?)
        } else {
            ("authenticator app", self.check_app_code(&mut tx, &user, &code).await?)
        };
        if let Checked::Wrong(message) = checked {
            self.record_refusal(&mut tx, Some(user.id), ip, Action::SignIn, factor).await?;
            tx.commit().await?;
            return Err(Error::invalid("code", message));
        }
        tx.commit().await?;
        self.refund(&limits).await?;
        Proof::new(&user, format!("{} and {factor}", halfway.method))
    }

    /// `before` is the user without the new factor. Returns recovery codes if it is their first.
    async fn commit_added_factor(
        &self,
        mut tx: GlobalTx,
        caller: &Caller,
        before: &User,
        event: Event,
        what: &str,
    ) -> Result<Option<RecoveryCodes>> {
        let codes = match before.has_second_factor() {
            true => None,
            false => Some(RecoveryCodes::replace(&mut tx, before.id).await?),
        };
        self.commit_change(tx, caller, event, what).await?;
        Ok(codes)
    }

    async fn commit_removed_factor(
        &self,
        mut tx: GlobalTx,
        caller: &Caller,
        before: &User,
        event: Event,
        what: &str,
    ) -> Result<()> {
        if !check_still_usable(&mut tx, before).await?.has_second_factor() {
            store::factors::recovery_codes::replace(&mut tx, before.id, &[]).await?;
        }
        self.commit_change(tx, caller, event, what).await
    }
}

/// Codes are shown in groups, and come back with spaces, hyphens or capitals.
fn normalize(code: &str) -> String {
    code.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}
