//! Links an installation to a tenant, and lets it go again.
//!
//! Anyone can type an installation's id, and the App's own key can look up every one. Only the
//! person's own token shows whose it is.
//!
//! Invariant: nothing is linked without an [`Ownership`] that names it, and only GitHub's answers
//! to that token make one.

use chrono::{DateTime, TimeDelta, Utc};
use domain::{InstallationId, OrgId, UserId};
use futures::{StreamExt, TryStreamExt, stream};
use github::Person;
use serde::{Deserialize, Serialize};
use store::audit::{self, Action, Actor};
use store::jobs::{self, Reconcile};
use store::{handoffs, installations, rate_limits};

use super::Connector;
use crate::installations::{refresh, release, row};
use crate::{Error, Result};

const HANDOFF_LIFETIME: TimeDelta = TimeDelta::days(7);
const QUESTIONS_AT_ONCE: usize = 8;
const REFRESHES_AN_HOUR: usize = 20;

/// What GitHub said of one person. Keep it on the server, for one browser and a few minutes.
#[derive(Serialize, Deserialize)]
pub struct Ownership {
    pub login: String,
    installations: Vec<Seen>,
}

/// An installation that the person's token lists.
#[derive(Serialize, Deserialize)]
pub struct Seen {
    pub id: InstallationId,
    pub account_login: String,
    pub is_owned: bool,
    account_id: i64,
}

impl Ownership {
    pub async fn of(person: &Person) -> Result<Self> {
        let (profile, listed) = futures::try_join!(person.profile(), person.installations())?;
        let seen = stream::iter(listed).map(|one| async move {
            let is_owned = person.owns(&one).await?;
            let github::Installation { id, account_id, account_login, .. } = one;
            Ok::<_, Error>(Seen { id, account_login, is_owned, account_id })
        });
        let installations = seen.buffered(QUESTIONS_AT_ONCE).try_collect().await?;
        Ok(Self { login: profile.login, installations })
    }

    pub fn installations(&self) -> &[Seen] {
        &self.installations
    }
}

impl Connector {
    /// Either `actor` administers `org`, which the caller has checked, or `handoff` is the hash of
    /// a link's token, which this spends. Returns the login of the installation's account.
    pub async fn link(
        &self,
        org: OrgId,
        id: InstallationId,
        ownership: &Ownership,
        handoff: Option<&[u8]>,
        actor: &Actor,
    ) -> Result<String> {
        let linked = self.try_link(org, id, ownership, handoff, actor).await;
        if let Err(Error::Refused(_)) = &linked {
            let subject = format!("installation {id}, as {} on GitHub", ownership.login);
            let mut tx = self.db.tenant(org).await?;
            audit::record(&mut tx, actor, Action::ConnectInstallation.refused(subject)).await?;
            tx.commit().await?;
        }
        linked
    }

    /// Returns whether the tenant had it. The App stays installed on GitHub.
    pub async fn disconnect(&self, org: OrgId, id: InstallationId, actor: &Actor) -> Result<bool> {
        release(&self.db, org, id, actor, Action::DisconnectInstallation).await
    }

    /// Lists the tenant's repositories again now, for someone who has just changed them.
    ///
    /// It starts a poll, and may draw on the allowance that GitHub gives the App for all tenants.
    pub async fn refresh(&self, org: OrgId, now: DateTime<Utc>) -> Result<()> {
        let (mut tx, counter) = (self.db.global().await?, format!("refresh of {org}"));
        rate_limits::admit(&mut tx, &counter, REFRESHES_AN_HOUR, TimeDelta::hours(1), now).await?;
        tx.commit().await?;

        let app = self.client().await?;
        let linked = installations::list(&mut self.db.tenant(org).await?).await?;
        for installation in &linked {
            refresh(&self.db, org, &app, installation).await?;
        }
        let mut tx = self.db.global().await?;
        jobs::enqueue(&mut tx, &Reconcile { org }).await?;
        Ok(tx.commit().await?)
    }

    /// Makes a link for an owner on GitHub, in place of the sender's last.
    pub async fn hand_off(
        &self,
        org: OrgId,
        sender: UserId,
        token_hash: &[u8],
        actor: &Actor,
    ) -> Result<()> {
        let mut tx = self.db.tenant(org).await?;
        handoffs::put(&mut tx, sender, token_hash, actor.at + HANDOFF_LIFETIME).await?;
        audit::record(&mut tx, actor, Action::InviteGithubOwner).await?;
        Ok(tx.commit().await?)
    }

    async fn try_link(
        &self,
        org: OrgId,
        id: InstallationId,
        ownership: &Ownership,
        handoff: Option<&[u8]>,
        actor: &Actor,
    ) -> Result<String> {
        let owned = self.owned(id, ownership).await?;
        let (account_id, installation) = (owned.account_id, row(owned));
        let account = &installation.account_login;
        let mut subject = format!("{account}, as {} on GitHub", ownership.login);

        let mut tx = self.db.tenant(org).await?;
        if let Some(token_hash) = handoff {
            let sender = handoffs::spend(&mut tx, token_hash, actor.at).await?;
            let sender = sender
                .ok_or_else(|| Error::refused("This link no longer works. Ask for a new one."))?;
            subject += &format!(", with a link from {}", sender.email);
        }
        if installations::claim(&mut tx, &installation).await? {
            audit::record(&mut tx, actor, Action::ConnectInstallation.on(subject)).await?;
            store::billing::trials::connect(&mut tx, account_id, actor.at).await?;
            jobs::enqueue(&mut tx, &Reconcile { org }).await?;
        } else if installations::list(&mut tx).await?.iter().all(|ours| ours.id != id) {
            return Err(Error::refused(format!(
                "{account} is connected to another Plumbline organization. Disconnect it there, or \
                 uninstall the App on GitHub and install it again."
            )));
        }
        tx.commit().await?;
        refresh(&self.db, org, &self.client().await?, &installation).await?;
        Ok(installation.account_login)
    }

    /// The installation as it is now, if the person owns it.
    async fn owned(
        &self,
        id: InstallationId,
        ownership: &Ownership,
    ) -> Result<github::Installation> {
        let owned = ownership.installations.iter().find(|one| one.id == id && one.is_owned);
        let Some(owned) = owned else {
            let login = &ownership.login;
            return Err(Error::refused(format!(
                "On GitHub, {login} is not an owner of that installation's account."
            )));
        };
        let account = &owned.account_login;
        let now = self.client().await?.installation(id).await?;
        match now.filter(|now| now.account_id == owned.account_id) {
            None => Err(Error::refused(format!("The App is no longer installed on {account}."))),
            Some(now) if now.suspended => Err(Error::refused(format!(
                "The App is suspended on {account}. Unsuspend it on GitHub, then connect it."
            ))),
            Some(now) => Ok(now),
        }
    }
}
