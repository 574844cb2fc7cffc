//! How someone becomes an operator, and what an operator can do to accounts.

use std::net::IpAddr;

use domain::UserId;
use store::audit::{self, Action};
use store::links::{Link, Purpose};
use store::users::{self, User};
use store::{GlobalTx, sessions, workspace};
use url::Url;

use crate::sign_up::Ticket;
use crate::{Accounts, Caller, Error, Registration, Result};

impl Accounts {
    pub async fn has_operator(&self) -> Result<bool> {
        Ok(users::any_operator(&self.db).await?)
    }

    /// A link that makes one operator's account. It lasts a day, and voids the last one.
    pub async fn operator_link(&self) -> Result<Url> {
        let mut tx = self.db.global().await?;
        let url = self.issue_link(&mut tx, Purpose::Operator, &Link::default()).await?;
        tx.commit().await?;
        Ok(url)
    }

    /// Whoever holds the link runs the service, so their word for the address is taken.
    pub async fn create_operator(
        &self,
        token: &str,
        registration: Registration,
        ip: IpAddr,
    ) -> Result<User> {
        self.read_link(Purpose::Operator, token).await?;
        self.register(registration, Ticket::OperatorLink(token), ip).await
    }

    pub async fn set_sign_ups_open(&self, operator: &Caller, open: bool) -> Result<()> {
        if open && !self.mail_arrives {
            let why = "Sign-ups need mail. Set an SMTP server and a sender, then restart.";
            return Err(crate::Error::Refused(why.into()));
        }
        let mut tx = self.db.global().await?;
        workspace::set_sign_ups_open(&mut tx, open).await?;
        let action = if open { Action::OpenSignUps } else { Action::CloseSignUps };
        let actor = self.actor(Some(&operator.user), operator.ip);
        audit::record_for_account(&mut tx, &actor, None, action).await?;
        Ok(tx.commit().await?)
    }

    pub async fn end_sessions_of(&self, operator: &Caller, user_id: UserId) -> Result<()> {
        let mut tx = self.db.global().await?;
        sessions::end_all(&mut tx, user_id, None).await?;
        let (actor, event) =
            (self.actor(Some(&operator.user), operator.ip), Action::EndSessions.on("all"));
        audit::record_for_account(&mut tx, &actor, Some(user_id), event).await?;
        Ok(tx.commit().await?)
    }

    /// Suspending ends the user's sessions, so lifting it does not bring them back.
    pub async fn set_user_suspended(
        &self,
        operator: &Caller,
        user_id: UserId,
        suspended: bool,
    ) -> Result<()> {
        let actor = self.actor(Some(&operator.user), operator.ip);
        let mut tx = self.db.global().await?;
        if suspended {
            keep_an_operator(&mut tx, user_id).await?;
        }
        users::set_suspended(&mut tx, user_id, suspended.then_some(actor.at)).await?;
        if suspended {
            sessions::end_all(&mut tx, user_id, None).await?;
        }
        let action = if suspended { Action::SuspendUser } else { Action::ReinstateUser };
        audit::record_for_account(&mut tx, &actor, Some(user_id), action).await?;
        Ok(tx.commit().await?)
    }
}

/// Call it before shutting a user out. Two operators who shut each other out take turns here.
pub(crate) async fn keep_an_operator(tx: &mut GlobalTx, leaving: UserId) -> Result<()> {
    if users::lock_operators(tx).await? == [leaving] {
        return Err(Error::refused(
            "That would leave the service with no operator. Add another one first.",
        ));
    }
    Ok(())
}
