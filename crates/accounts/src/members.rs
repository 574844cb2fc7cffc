//! Changing who belongs to an organization, and as what.
//!
//! Invariant: such changes take turns, and each is judged by the roles as they are at its turn.
//! So of two owners who remove each other at once, one stays.

use domain::{OrgId, Role, UserId};
use store::audit::{self, Action, Event};
use store::memberships::{self, Member};
use store::organizations::{self, Organization};
use store::{TenantTx, invitations};

use crate::{Accounts, Caller, Error, Result};

impl Accounts {
    pub async fn change_role(
        &self,
        owner: &Caller,
        org: OrgId,
        user_id: UserId,
        role: Role,
    ) -> Result<()> {
        let (mut tx, _) = self.begin_as(Role::Owner, owner, org).await?;
        let member = find(&mut tx, user_id).await?;
        if member.role == role {
            return Ok(());
        }
        if role < Role::Owner {
            invitations::delete_sent_by(&mut tx, user_id).await?;
        }
        let changed = memberships::set_role(&mut tx, user_id, role).await;
        let event =
            Action::ChangeRole.on(format!("{} from {} to {role}", member.email, member.role));
        self.commit_if_owned(tx, owner, changed, event).await
    }

    pub async fn remove_member(&self, owner: &Caller, org: OrgId, user_id: UserId) -> Result<()> {
        let (mut tx, _) = self.begin_as(Role::Owner, owner, org).await?;
        let member = find(&mut tx, user_id).await?;
        let removed = memberships::remove(&mut tx, user_id).await;
        self.commit_if_owned(tx, owner, removed, Action::RemoveMember.on(member.email)).await
    }

    pub async fn leave(&self, member: &Caller, org: OrgId) -> Result<()> {
        let (mut tx, _) = self.begin_as(Role::Member, member, org).await?;
        let removed = memberships::remove(&mut tx, member.user.id).await;
        self.commit_if_owned(tx, member, removed, Action::LeaveOrganization.into()).await
    }

    /// Waits for the organization's turn, and checks that the caller has the role still.
    pub(crate) async fn begin_as(
        &self,
        needed: Role,
        caller: &Caller,
        org: OrgId,
    ) -> Result<(TenantTx, Organization)> {
        let mut tx = self.db.tenant(org).await?;
        let org = organizations::lock(&mut tx).await?;
        match (org, memberships::find(&mut tx, caller.user.id).await?) {
            (Some(org), Some(member)) if member.role >= needed => Ok((tx, org)),
            _ => Err(Error::refused("Your role has just changed, so nothing was done.")),
        }
    }

    /// Commits, with an entry in the organization's log.
    pub(crate) async fn commit_recorded(
        &self,
        mut tx: TenantTx,
        caller: &Caller,
        event: Event,
    ) -> Result<()> {
        audit::record(&mut tx, &self.actor(Some(&caller.user), caller.ip), event).await?;
        Ok(tx.commit().await?)
    }

    /// A change that would have left no owner is recorded as refused.
    async fn commit_if_owned(
        &self,
        tx: TenantTx,
        caller: &Caller,
        change: store::Result<()>,
        event: Event,
    ) -> Result<()> {
        if !matches!(change, Err(store::Error::LastOwner)) {
            change?;
            return self.commit_recorded(tx, caller, event).await;
        }
        let org = tx.org_id();
        drop(tx);
        let refused = Event { succeeded: false, ..event };
        self.commit_recorded(self.db.tenant(org).await?, caller, refused).await?;
        Err(Error::refused("An organization must keep an owner. Make someone else an owner first."))
    }
}

async fn find(tx: &mut TenantTx, user_id: UserId) -> Result<Member> {
    let member = memberships::find(tx, user_id).await?;
    member.ok_or_else(|| Error::refused("That person is no longer a member."))
}
