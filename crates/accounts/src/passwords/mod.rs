//! Checking, changing and resetting passwords.

mod hasher;
mod rules;

use std::net::IpAddr;

use secrecy::{ExposeSecret, SecretString};
use store::audit::{self, Action};
use store::links::{Link, Purpose};
use store::sessions;
use store::users::{self, User};

pub(crate) use hasher::Hasher;

use crate::limits::{Limit, MAX_STRAIGHT_FAILURES};
use crate::mail::letters;
use crate::{Accounts, Caller, Email, Error, Result, links};

impl Accounts {
    /// `current` is not looked at for an account that has no password yet.
    pub async fn change_password(
        &self,
        caller: &Caller,
        current: SecretString,
        new: SecretString,
    ) -> Result<()> {
        let email = &caller.user.email;
        if caller.user.has_password
            && self
                .check_password(email, current, caller.ip, Action::ChangePassword)
                .await?
                .is_none()
        {
            return Err(Error::invalid("current_password", "That is not your current password."));
        }
        let hash = self.hash_new_password(new, email).await?;
        let (mut tx, user) = self.begin_change(caller).await?;
        users::set_password(&mut tx, user.id, &hash).await?;
        store::links::void_all(&mut tx, user.id).await?;
        self.commit_change(tx, caller, Action::ChangePassword, "Your password was changed.").await
    }

    /// Whether the address has an account or not, only its owner learns which.
    pub async fn request_reset(&self, email: &str, ip: IpAddr) -> Result<()> {
        let email: Email = email.parse()?;
        self.admit(&Limit::mail(&email, ip)).await?;
        let mut tx = self.db.global().await?;
        let letter = match users::with_email(&mut tx, email.as_str()).await? {
            None => letters::no_account(&self.public_url),
            user_id => {
                let link = Link { user_id, email: email.as_str().to_owned(), return_to: None };
                letters::reset(&self.issue_link(&mut tx, Purpose::Reset, &link).await?)
            }
        };
        self.outbox.queue(&mut tx, email.as_str(), letter).await?;
        Ok(tx.commit().await?)
    }

    /// A mailbox is one factor, so this signs nobody in and leaves the second factors on.
    pub async fn finish_reset(
        &self,
        token: &str,
        password: SecretString,
        ip: IpAddr,
    ) -> Result<()> {
        let link = self.read_link(Purpose::Reset, token).await?;
        let hash = self.hash_new_password(password, &link.email).await?;
        let mut tx = self.db.global().await?;
        let user = users::lock(&mut tx, link.user_id.ok_or(Error::DeadLink)?).await?;
        let user = user.filter(|user| user.email == link.email).ok_or(Error::DeadLink)?;
        links::spend(&mut tx, token).await?;
        users::set_password(&mut tx, user.id, &hash).await?;
        store::links::void_all(&mut tx, user.id).await?;
        sessions::end_all(&mut tx, user.id, None).await?;
        let actor = self.actor(Some(&user), ip);
        audit::record_for_account(&mut tx, &actor, Some(user.id), Action::ResetPassword).await?;
        self.notify(&mut tx, &user, "Your password was reset.").await?;
        Ok(tx.commit().await?)
    }

    pub(crate) async fn hash_new_password(
        &self,
        password: SecretString,
        email: &str,
    ) -> Result<String> {
        rules::check(password.expose_secret(), email)?;
        Ok(self.hasher.hash(password).await?)
    }

    /// The user, if this is their password. A failure is counted, and recorded under `action`.
    pub(crate) async fn check_password(
        &self,
        email: &str,
        password: SecretString,
        ip: IpAddr,
        action: Action,
    ) -> Result<Option<User>> {
        let limits = Limit::passwords(email, ip);
        // In a transaction of its own, only a known address's count would wait for the disk.
        let mut tx = self.begin_attempt(&limits).await?;
        let stored = users::attempt_password(&mut tx, email).await?;
        tx.commit().await?;

        let usable = stored.filter(|stored| stored.failures < MAX_STRAIGHT_FAILURES);
        let hash = usable.as_ref().map(|stored| stored.hash.clone());
        let new_hash = self.hasher.verify(password, hash).await?;

        let mut tx = self.db.global().await?;
        if let Some((stored, new_hash)) = usable.zip(new_hash)
            && users::accept_password(&mut tx, &stored, &new_hash).await?
        {
            let user = users::find(&mut tx, stored.user_id).await?;
            tx.commit().await?;
            self.refund(&limits).await?;
            return Ok(user);
        }
        let account = users::with_email(&mut tx, email).await?;
        self.record_refusal(&mut tx, account, ip, action, "password").await?;
        tx.commit().await?;
        Ok(None)
    }
}
