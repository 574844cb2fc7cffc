//! What every change to the way someone signs in has in common.
//!
//! Invariant: such a change ends the other sessions, is recorded, and is told to the address that
//! the account had before it.

use store::audit::{self, Event};
use store::users::{self, User};
use store::{GlobalTx, sessions};

use crate::mail::letters;
use crate::{Accounts, Caller, Error, Result};

impl Accounts {
    /// Returns the account as it is now, locked.
    pub(crate) async fn begin_change(&self, caller: &Caller) -> Result<(GlobalTx, User)> {
        let mut tx = self.db.global().await?;
        let user = users::lock(&mut tx, caller.user.id).await?;
        let user = user.filter(|user| user.generation == caller.user.generation);
        Ok((tx, user.ok_or_else(|| Error::refused("Your account has just changed. Try again."))?))
    }

    /// `what` is a sentence for the account's owner.
    pub(crate) async fn commit_change(
        &self,
        mut tx: GlobalTx,
        caller: &Caller,
        event: impl Into<Event>,
        what: &str,
    ) -> Result<()> {
        sessions::end_all(&mut tx, caller.user.id, Some(caller.session.id)).await?;
        self.record(&mut tx, caller, event).await?;
        self.notify(&mut tx, &caller.user, what).await?;
        Ok(tx.commit().await?)
    }

    pub(crate) async fn record(
        &self,
        tx: &mut GlobalTx,
        caller: &Caller,
        event: impl Into<Event>,
    ) -> Result<()> {
        let actor = self.actor(Some(&caller.user), caller.ip);
        Ok(audit::record_for_account(tx, &actor, Some(caller.user.id), event).await?)
    }

    pub(crate) async fn notify(&self, tx: &mut GlobalTx, user: &User, what: &str) -> Result<()> {
        let reset = self.url(crate::links::FORGOT_PASSWORD);
        let letter = letters::security_notice(what, self.clock.now(), &reset);
        Ok(self.outbox.queue(tx, &user.email, letter).await?)
    }
}

/// Call it after taking something away, and before committing.
pub(crate) async fn check_still_usable(tx: &mut GlobalTx, before: &User) -> Result<User> {
    let user = users::find(tx, before.id).await?.unwrap_or_else(|| before.clone());
    if !(user.has_password || user.has_passkey || user.github_id.is_some()) {
        return Err(Error::refused("That is your only way to sign in. Add another one first."));
    }
    if user.is_operator && before.has_second_factor() && !user.has_second_factor() {
        return Err(Error::refused(
            "An operator must keep a second factor. Add another one first.",
        ));
    }
    Ok(user)
}
