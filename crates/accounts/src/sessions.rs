//! Starting, resuming and ending sessions.

use std::net::IpAddr;

use chrono::TimeDelta;
use domain::{SessionId, UserId};
use store::audit::{self, Action};
use store::sessions::{self, Session, SessionKey, SignIn};
use store::users::User;

use crate::sign_in::lock_unchanged;
use crate::{Accounts, Proof, Result};

const MAX_SESSIONS: usize = 20;
const STEP_UP_WINDOW: TimeDelta = TimeDelta::minutes(10);
const MAX_USER_AGENT: usize = 300;

/// A signed-in user, making a request.
#[derive(Debug, Clone)]
pub struct Caller {
    pub user: User,
    pub session: Session,
    pub ip: IpAddr,
}

impl Accounts {
    /// `key` must be that of a new session, so that no id from before the sign-in gains by it.
    pub async fn start_session(
        &self,
        proof: Proof,
        key: SessionKey,
        ip: IpAddr,
        user_agent: &str,
    ) -> Result<()> {
        let now = self.clock.now();
        let mut tx = self.db.global().await?;
        let user = lock_unchanged(&mut tx, proof.user_id, proof.generation).await?;
        for oldest in sessions::list(&mut tx, user.id, now).await?.iter().skip(MAX_SESSIONS - 1) {
            sessions::end(&mut tx, user.id, oldest.id).await?;
        }
        let sign_in = SignIn {
            user_id: user.id,
            ip: &ip.to_string(),
            user_agent: &user_agent[..user_agent.floor_char_boundary(MAX_USER_AGENT)],
            expires_at: now + self.lifetimes.idle.min(self.lifetimes.total),
        };
        sessions::sign_in(&mut tx, key, sign_in).await?;
        let (actor, event) = (self.actor(Some(&user), ip), Action::SignIn.on(proof.method));
        audit::record_for_account(&mut tx, &actor, Some(user.id), event).await?;
        Ok(tx.commit().await?)
    }

    /// A suspended user is nobody.
    pub async fn resume_session(&self, key: SessionKey, ip: IpAddr) -> Result<Option<Caller>> {
        let found = sessions::resume(&self.db, key, self.lifetimes, self.clock.now()).await?;
        let caller = found.map(|(session, user)| Caller { user, session, ip });
        Ok(caller.filter(|caller| !caller.user.is_suspended))
    }

    /// Whether the caller passed every factor recently enough for a sensitive change.
    pub fn is_fresh(&self, caller: &Caller) -> bool {
        self.clock.now() - caller.session.started_at < STEP_UP_WINDOW
    }

    /// Newest first.
    pub async fn sessions(&self, user_id: UserId) -> Result<Vec<Session>> {
        Ok(sessions::list(&mut self.db.global().await?, user_id, self.clock.now()).await?)
    }

    /// Returns whether the caller had such a session.
    pub async fn end_session(&self, caller: &Caller, id: SessionId) -> Result<bool> {
        let mut tx = self.db.global().await?;
        if !sessions::end(&mut tx, caller.user.id, id).await? {
            return Ok(false);
        }
        let is_own = id == caller.session.id;
        let event = if is_own { Action::SignOut.into() } else { Action::EndSessions.on("one") };
        self.record(&mut tx, caller, event).await?;
        tx.commit().await?;
        Ok(true)
    }

    pub async fn end_other_sessions(&self, caller: &Caller) -> Result<()> {
        let mut tx = self.db.global().await?;
        sessions::end_all(&mut tx, caller.user.id, Some(caller.session.id)).await?;
        self.record(&mut tx, caller, Action::EndSessions.on("all others")).await?;
        Ok(tx.commit().await?)
    }
}
