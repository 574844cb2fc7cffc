//! The way from a first factor to a session. A step-up is the same way, gone again.
//!
//! Invariant: only a [`Proof`] starts a session, and a user with a second factor gets none
//! without it.

use std::net::IpAddr;

use chrono::{DateTime, TimeDelta, Utc};
use domain::UserId;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use store::GlobalTx;
use store::audit::{self, Action};
use store::users::{self, User};

use crate::{Accounts, Email, Error, Result};

const HALFWAY_LIFETIME: TimeDelta = TimeDelta::minutes(5);

pub enum Progress {
    Complete(Proof),
    NeedsSecondFactor(Halfway),
}

/// A user has just passed every factor that they have.
pub struct Proof {
    pub(crate) user_id: UserId,
    pub(crate) generation: i32,
    /// In words, for the audit log.
    pub(crate) method: String,
}

/// A user has passed a first factor. Keep it on the server.
#[derive(Serialize, Deserialize)]
pub struct Halfway {
    pub(crate) user_id: UserId,
    pub(crate) generation: i32,
    pub(crate) method: String,
    expires_at: DateTime<Utc>,
}

impl Proof {
    pub(crate) fn new(user: &User, method: impl Into<String>) -> Result<Self> {
        if user.is_suspended {
            return Err(Error::refused(
                "This account is suspended. Ask the service's operator why.",
            ));
        }
        Ok(Self { user_id: user.id, generation: user.generation, method: method.into() })
    }
}

impl Accounts {
    /// An unknown address gets the same answer as a wrong password, after the same work.
    pub async fn sign_in(
        &self,
        email: &str,
        password: SecretString,
        ip: IpAddr,
    ) -> Result<Progress> {
        let email: Email = email.parse()?;
        let user = self.check_password(email.as_str(), password, ip, Action::SignIn).await?;
        let wrong =
            "That address and password do not match. If you are stuck, reset your password.";
        let user = user.ok_or_else(|| Error::invalid("password", wrong))?;
        self.first_factor_passed(&user, "password", ip).await
    }

    /// For any first factor that the caller has checked. `method` names it in the audit log.
    pub async fn first_factor_passed(
        &self,
        user: &User,
        method: &str,
        ip: IpAddr,
    ) -> Result<Progress> {
        let proof = self.prove(user, method, ip).await?;
        if !user.has_second_factor() {
            return Ok(Progress::Complete(proof));
        }
        let Proof { user_id, generation, method } = proof;
        let expires_at = self.clock.now() + HALFWAY_LIFETIME;
        Ok(Progress::NeedsSecondFactor(Halfway { user_id, generation, method, expires_at }))
    }

    /// `None` once the sign-in can no longer be finished.
    pub async fn halfway_user(&self, halfway: &Halfway) -> Result<Option<User>> {
        let user = users::find(&mut self.db.global().await?, halfway.user_id).await?;
        let is_live = halfway.expires_at > self.clock.now();
        Ok(user.filter(|user| is_live && user.generation == halfway.generation))
    }

    pub(crate) async fn prove(&self, user: &User, method: &str, ip: IpAddr) -> Result<Proof> {
        let proof = Proof::new(user, method);
        if proof.is_err() {
            let mut tx = self.db.global().await?;
            self.record_refusal(&mut tx, Some(user.id), ip, Action::SignIn, "suspended").await?;
            tx.commit().await?;
        }
        proof
    }

    pub(crate) async fn record_refusal(
        &self,
        tx: &mut GlobalTx,
        account: Option<UserId>,
        ip: IpAddr,
        action: Action,
        subject: &str,
    ) -> Result<()> {
        let event = action.refused(subject);
        Ok(audit::record_for_account(tx, &self.actor(None, ip), account, event).await?)
    }
}

/// Refuses if the user's credentials have changed since the sign-in began.
pub(crate) async fn lock_unchanged(tx: &mut GlobalTx, id: UserId, generation: i32) -> Result<User> {
    let user = users::lock(tx, id).await?.filter(|user| user.generation == generation);
    user.ok_or_else(|| Error::refused("The account changed while you signed in. Sign in again."))
}
