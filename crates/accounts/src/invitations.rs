//! Inviting someone to an organization, and their accepting.
//!
//! The link is only ever mailed, so like a sign-up link it proves the address of whoever holds it.
//!
//! Invariant: only the account with the invited address can join by an invitation.

use std::net::IpAddr;

use chrono::TimeDelta;
use domain::{OrgId, Role};
use secrecy::SecretString;
use store::audit::{self, Action};
use store::invitations::{self, Invitation, NewInvitation};
use store::users::{self, User};
use store::{memberships, organizations};

use crate::limits::Limit;
use crate::links::{self, new_token, token_hash};
use crate::mail::letters;
use crate::{Accounts, Caller, Email, Error, Registration, Result};

const LIFETIME: TimeDelta = TimeDelta::days(7);

impl Accounts {
    /// Inviting an address again voids its last link. The owner does not learn whether the
    /// address has an account.
    pub async fn invite(
        &self,
        owner: &Caller,
        org: OrgId,
        email: &str,
        role: Role,
    ) -> Result<Email> {
        let address: Email = email.parse()?;
        let email = address.as_str();
        let members = memberships::list(&mut self.db.tenant(org).await?).await?;
        if members.iter().any(|member| member.email == email) {
            return Err(Error::invalid("email", format!("{email} is a member already.")));
        }
        self.admit(&Limit::invitations(&address, owner)).await?;

        let (mut tx, org) = self.begin_as(Role::Owner, owner, org).await?;
        let (token, sent_at) = (new_token(), self.clock.now());
        let invitation = NewInvitation {
            email,
            role,
            token_hash: &token_hash(&token),
            sender_id: owner.user.id,
            sent_at,
            expires_at: sent_at + LIFETIME,
        };
        invitations::put(&mut tx, &invitation).await?;
        let mut link = self.url(links::INVITATION);
        link.query_pairs_mut().append_pair("token", &token);
        let letter = letters::invitation(&owner.user.email, &org.slug, role, &link);
        self.outbox.queue(&mut tx, email, letter).await?;
        self.commit_recorded(tx, owner, Action::Invite.on(format!("{email} as {role}"))).await?;
        Ok(address)
    }

    pub async fn revoke_invitation(&self, owner: &Caller, org: OrgId, email: &str) -> Result<()> {
        let (mut tx, _) = self.begin_as(Role::Owner, owner, org).await?;
        if !invitations::delete(&mut tx, email).await? {
            return Err(Error::refused("That invitation has been accepted or revoked already."));
        }
        self.commit_recorded(tx, owner, Action::RevokeInvitation.on(email)).await
    }

    /// The invitation behind a link, and whether its address has an account.
    pub async fn read_invitation(&self, token: &str) -> Result<(Invitation, bool)> {
        let mut tx = self.db.global().await?;
        let invitation =
            invitations::with_token(&mut tx, &token_hash(token), self.clock.now()).await?;
        let invitation = invitation.ok_or(Error::DeadLink)?;
        let has_account = users::with_email(&mut tx, &invitation.email).await?.is_some();
        Ok((invitation, has_account))
    }

    pub async fn invitations_to(&self, user: &User) -> Result<Vec<Invitation>> {
        Ok(invitations::to(&mut self.db.global().await?, &user.email, self.clock.now()).await?)
    }

    pub async fn accept(&self, invitation: &Invitation, user: &User, ip: IpAddr) -> Result<()> {
        let Invitation { org_id, email, role, token_hash, .. } = invitation;
        let actor = self.actor(Some(user), ip);
        let mut tx = self.db.tenant(*org_id).await?;
        organizations::lock(&mut tx).await?;
        invitations::with_token(&mut tx, token_hash, actor.at).await?.ok_or(Error::DeadLink)?;
        if user.email != *email {
            audit::record(&mut tx, &actor, Action::AcceptInvitation.refused(email)).await?;
            tx.commit().await?;
            return Err(Error::refused("This invitation is for another address."));
        }
        invitations::delete(&mut tx, email).await?;
        memberships::add(&mut tx, user.id, *role, actor.at).await?;
        audit::record(&mut tx, &actor, Action::AcceptInvitation.on(role.to_string())).await?;
        Ok(tx.commit().await?)
    }

    /// For the holder of the link, when its address has no account.
    pub async fn sign_up_and_accept(
        &self,
        invitation: &Invitation,
        name: &str,
        password: SecretString,
        ip: IpAddr,
    ) -> Result<User> {
        let (email, password) = (invitation.email.parse()?, Some(password));
        let registration = Registration { email, name: name.into(), password, github_id: None };
        let user = self.create_user(registration, ip).await?;
        self.accept(invitation, &user, ip).await?;
        Ok(user)
    }
}
