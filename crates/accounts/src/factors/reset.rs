//! For someone who has lost every second factor, and their recovery codes too.
//!
//! Only the command line does this, so that a stolen operator's session opens no account.

use store::audit::{self, Action, Actor};
use store::factors::{authenticator_apps, passkeys, recovery_codes};
use store::secrets::{self, TotpSeed};
use store::sessions;
use store::users::{self, User};

use crate::{Accounts, Email, Error, Result};

impl Accounts {
    /// Removes them all, ends every session, and tells the account's address. Returns the account
    /// as it was.
    pub async fn reset_factors(&self, email: &Email) -> Result<User> {
        let mut tx = self.db.global().await?;
        let unknown = || Error::refused(format!("no account has the address {}", email.as_str()));
        let id = users::with_email(&mut tx, email.as_str()).await?.ok_or_else(unknown)?;
        let user = users::lock(&mut tx, id).await?.ok_or_else(unknown)?;
        if !user.has_second_factor() {
            return Ok(user);
        }
        authenticator_apps::delete(&mut tx, id).await?;
        secrets::delete::<TotpSeed>(&mut tx, id).await?;
        for passkey in passkeys::list(&mut tx, id).await? {
            passkeys::delete(&mut tx, id, passkey.id).await?;
        }
        recovery_codes::replace(&mut tx, id, &[]).await?;
        sessions::end_all(&mut tx, id, None).await?;

        let actor = Actor::service(self.clock.now());
        audit::record_for_account(&mut tx, &actor, Some(id), Action::ResetFactors).await?;
        let what = "The service's operator removed your passkeys, authenticator app and recovery \
                    codes. Add a second factor again.";
        self.notify(&mut tx, &user, what).await?;
        tx.commit().await?;
        Ok(user)
    }
}
