//! A user's name and address, and the end of their account.

use store::audit::{self, Action};
use store::links::{Link, Purpose};
use store::secrets::{self, TotpSeed};
use store::{memberships, users};

use crate::limits::Limit;
use crate::mail::letters;
use crate::operators::keep_an_operator;
use crate::{Accounts, Caller, Email, Error, Result, links, name};

impl Accounts {
    pub async fn rename(&self, caller: &Caller, name: &str) -> Result<()> {
        let name = name::parse(name)?;
        let mut tx = self.db.global().await?;
        users::set_name(&mut tx, caller.user.id, &name).await?;
        Ok(tx.commit().await?)
    }

    /// Mails the new address. The caller does not learn whether it has an account already.
    pub async fn request_new_address(&self, caller: &Caller, email: &str) -> Result<()> {
        let email: Email = email.parse()?;
        if email.as_str() == caller.user.email {
            return Err(Error::invalid("email", "That is your address already."));
        }
        self.admit(&Limit::mail(&email, caller.ip)).await?;
        let (mut tx, user) = self.begin_change(caller).await?;
        let link =
            Link { user_id: Some(user.id), email: email.as_str().to_owned(), return_to: None };
        let url = self.issue_link(&mut tx, Purpose::NewAddress, &link).await?;
        let letter = match users::with_email(&mut tx, email.as_str()).await? {
            Some(_) => letters::already_registered(&self.url(links::FORGOT_PASSWORD)),
            None => letters::new_address(&url),
        };
        self.outbox.queue(&mut tx, email.as_str(), letter).await?;
        Ok(tx.commit().await?)
    }

    /// Only the account that asked can confirm. Otherwise a stranger could have someone put their
    /// own address on the stranger's account, just by following a link.
    pub async fn confirm_new_address(&self, caller: &Caller, token: &str) -> Result<()> {
        let email = self.read_new_address(caller, token).await?;
        let (mut tx, user) = self.begin_change(caller).await?;
        links::spend(&mut tx, token).await?;
        let taken = Error::refused("That address has an account already.");
        users::set_email(&mut tx, user.id, &email).await.map_err(Error::if_taken(taken))?;
        store::links::void_all(&mut tx, user.id).await?;
        let what = format!("Your account's address was changed to {email}.");
        self.commit_change(tx, caller, Action::ChangeAddress, &what).await
    }

    pub async fn read_new_address(&self, caller: &Caller, token: &str) -> Result<String> {
        let link = self.read_link(Purpose::NewAddress, token).await?;
        if link.user_id != Some(caller.user.id) {
            return Err(Error::refused(
                "This link is for another account. Sign in to that one first.",
            ));
        }
        Ok(link.email)
    }

    /// `typed_email` is the user's address, typed again as a confirmation.
    pub async fn delete_account(&self, caller: &Caller, typed_email: &str) -> Result<()> {
        if typed_email.parse::<Email>()?.as_str() != caller.user.email {
            return Err(Error::invalid("email", "That is not this account's address."));
        }
        let memberships = memberships::of_user(&self.db, caller.user.id).await?;
        let orgs = Vec::from_iter(memberships.iter().map(|of| of.org.id));
        let (mut tx, user) = self.begin_change(caller).await?;
        if user.is_operator {
            keep_an_operator(&mut tx, user.id).await?;
        }
        users::delete(&mut tx, user.id).await.map_err(|error| match error {
            store::Error::LastOwner => Error::refused(
                "You are the only owner of an organization. Hand it over or delete it first.",
            ),
            error => error.into(),
        })?;
        secrets::delete::<TotpSeed>(&mut tx, user.id).await?;
        self.record(&mut tx, caller, Action::DeleteAccount).await?;
        let actor = self.actor(Some(&user), caller.ip);
        audit::record_in_each(&mut tx, &orgs, &actor, Action::DeleteAccount).await?;
        self.outbox.queue(&mut tx, &user.email, letters::account_deleted()).await?;
        Ok(tx.commit().await?)
    }
}
