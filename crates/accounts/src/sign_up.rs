//! Making an account. The address comes first, and the password is chosen behind the mailed link,
//! so nobody can leave a password of their own waiting on someone else's address.

use std::net::IpAddr;

use domain::GithubUserId;
use secrecy::SecretString;
use store::audit::{self, Action};
use store::links::{Link, Purpose};
use store::users::{self, NewUser, User};
use store::{GlobalTx, invitations, workspace};

use crate::limits::Limit;
use crate::mail::letters;
use crate::{Accounts, Email, Error, Result, links, name};

pub struct Registration {
    /// The caller has made sure that it is this person's.
    pub email: Email,
    pub name: String,
    pub password: Option<SecretString>,
    pub github_id: Option<GithubUserId>,
}

/// What entitles someone to an account.
#[derive(Clone, Copy)]
pub(crate) enum Ticket<'a> {
    Vouched,
    SignUpLink(&'a str),
    OperatorLink(&'a str),
}

impl Accounts {
    pub async fn sign_ups_open(&self) -> Result<bool> {
        Ok(self.mail_arrives && workspace::sign_ups_open(&mut self.db.global().await?).await?)
    }

    /// Whether the address has an account or not, only its owner learns which.
    pub async fn request_sign_up(&self, email: &str, return_to: &str, ip: IpAddr) -> Result<()> {
        let email: Email = email.parse()?;
        self.admit(&Limit::mail(&email, ip)).await?;
        let mut tx = self.db.global().await?;
        let letter = if users::with_email(&mut tx, email.as_str()).await?.is_some() {
            letters::already_registered(&self.url(links::FORGOT_PASSWORD))
        } else if self.may_sign_up(&mut tx, email.as_str()).await? {
            let return_to = Some(return_to.to_owned());
            let link = Link { user_id: None, email: email.as_str().to_owned(), return_to };
            letters::sign_up(&self.issue_link(&mut tx, Purpose::SignUp, &link).await?)
        } else {
            letters::sign_ups_closed()
        };
        self.outbox.queue(&mut tx, email.as_str(), letter).await?;
        Ok(tx.commit().await?)
    }

    pub async fn finish_sign_up(
        &self,
        token: &str,
        name: &str,
        password: SecretString,
        ip: IpAddr,
    ) -> Result<User> {
        let email = self.read_link(Purpose::SignUp, token).await?.email.parse()?;
        let registration =
            Registration { email, name: name.into(), password: Some(password), github_id: None };
        self.register(registration, Ticket::SignUpLink(token), ip).await
    }

    /// For an address that was proved some other way, such as by GitHub.
    pub async fn create_user(&self, registration: Registration, ip: IpAddr) -> Result<User> {
        self.register(registration, Ticket::Vouched, ip).await
    }

    pub(crate) async fn register(
        &self,
        registration: Registration,
        ticket: Ticket<'_>,
        ip: IpAddr,
    ) -> Result<User> {
        let Registration { email, name, password, github_id } = registration;
        let (email, name) = (email.as_str(), name::parse(&name)?);
        let hash = match password {
            Some(password) => Some(self.hash_new_password(password, email).await?),
            None => None,
        };

        let mut tx = self.db.global().await?;
        if let Ticket::SignUpLink(token) | Ticket::OperatorLink(token) = ticket {
            links::spend(&mut tx, token).await?;
        }
        let is_operator = matches!(ticket, Ticket::OperatorLink(_));
        if !is_operator && !self.may_sign_up(&mut tx, email).await? {
            return Err(Error::refused("Sign-ups are closed. Ask your team for an invitation."));
        }
        let new =
            NewUser { email, name: &name, password_hash: hash.as_deref(), github_id, is_operator };
        let user = users::create(&mut tx, &new, self.clock.now()).await?;
        let user = user.ok_or_else(|| Error::refused("That address has an account already."))?;
        let action = if is_operator { Action::CreateOperator } else { Action::CreateAccount };
        audit::record_for_account(&mut tx, &self.actor(Some(&user), ip), Some(user.id), action)
            .await?;
        tx.commit().await?;
        Ok(user)
    }

    /// Asked when the link is sent, and again when the account is made.
    async fn may_sign_up(&self, tx: &mut GlobalTx, email: &str) -> Result<bool> {
        Ok((self.mail_arrives && workspace::sign_ups_open(tx).await?)
            || !invitations::to(tx, email, self.clock.now()).await?.is_empty())
    }
}
