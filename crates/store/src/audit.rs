//! The two audit logs: each organization's, and the one for accounts and the workspace.
//!
//! Invariant: the service role can add to them, and can change or remove nothing.

use std::fmt::Display;
use std::net::IpAddr;

use chrono::{DateTime, TimeDelta, Utc};
use domain::{OrgId, UserId};

use crate::users::User;
use crate::{Error, GlobalTx, Result, TenantTx, rate_limits};

const DENIALS_AN_HOUR: usize = 20;

/// Who acts, from where and when.
#[derive(Debug, Clone)]
pub struct Actor {
    /// `None` for someone who is not signed in, and for the service itself.
    pub user: Option<User>,
    pub ip: Option<IpAddr>,
    pub at: DateTime<Utc>,
}

/// Stored by name, so a variant must keep its name across releases.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    AcceptInvitation,
    AddAuthenticatorApp,
    AddKey,
    AddPasskey,
    ChangeAddress,
    ChangePassword,
    ChangeRetention,
    ChangeRole,
    ChangeSettings,
    ChangeSubscription,
    CloseSignUps,
    ConnectInstallation,
    CreateAccount,
    CreateApiToken,
    CreateOperator,
    CreateOrganization,
    DeleteAccount,
    DeleteKey,
    DeleteOrganization,
    DeleteRule,
    DiscardJob,
    DisconnectInstallation,
    EditRule,
    EndSessions,
    ExportData,
    ExtendTrial,
    Invite,
    InviteGithubOwner,
    LeaveOrganization,
    LinkGithub,
    OpenBillingPortal,
    OpenCheckout,
    OpenPage,
    OpenSignUps,
    ReinstateUser,
    RemoveAuthenticatorApp,
    RemoveMember,
    RemovePasskey,
    RenameGithubAccount,
    RenameOrganization,
    ReplaceKey,
    ReplaceRecoveryCodes,
    RequestReview,
    RequireMfa,
    RerunReview,
    RerunSkipped,
    ResetFactors,
    ResetPassword,
    RestoreOrganization,
    ResumeInstallation,
    RetryJob,
    RevokeApiToken,
    RevokeInvitation,
    SetGithubApp,
    SignIn,
    SignOut,
    StopRequiringMfa,
    StopWaivingBilling,
    SuspendInstallation,
    SuspendOrganization,
    SuspendUser,
    UninstallGithubApp,
    UnlinkGithub,
    UseApi,
    UseRecoveryCode,
    WaiveBilling,
}

#[derive(Debug, Clone)]
pub struct Event {
    pub action: Action,
    /// What it was done to or with, in words for a person. Never a secret.
    pub subject: String,
    pub succeeded: bool,
}

impl Action {
    pub fn on(self, subject: impl Into<String>) -> Event {
        Event { action: self, subject: subject.into(), succeeded: true }
    }

    pub fn refused(self, subject: impl Into<String>) -> Event {
        Event { succeeded: false, ..self.on(subject) }
    }
}

impl From<Action> for Event {
    fn from(action: Action) -> Self {
        action.on("")
    }
}

impl Actor {
    /// The service itself, or whoever operates it.
    pub fn service(at: DateTime<Utc>) -> Self {
        Self { user: None, ip: None, at }
    }

    fn user_id(&self) -> Option<UserId> {
        self.user.as_ref().map(|user| user.id)
    }
}

/// Whether a denial may still be recorded. Being denied costs nothing, and no entry is ever
/// removed, so past a limit it only goes to the process's log. Commit only if it may.
pub async fn admits_denial(
    tx: &mut GlobalTx,
    of: impl Display,
    now: DateTime<Utc>,
) -> Result<bool> {
    let (key, hour) = (format!("denial of {of}"), TimeDelta::hours(1));
    match rate_limits::admit(tx, &key, DENIALS_AN_HOUR, hour, now).await {
        Err(Error::TooMany { .. }) => {
            tracing::warn!(%of, "denied a request, and the audit log has had its fill of those");
            Ok(false)
        }
        counted => counted.map(|()| true),
    }
}

/// Adds to the organization's log.
pub async fn record(tx: &mut TenantTx, actor: &Actor, event: impl Into<Event>) -> Result<()> {
    let org = tx.org_id();
    insert(tx, org, actor, &event.into()).await
}

/// Crosses tenants: adds to the log of each, in one transaction.
pub async fn record_in_each(
    tx: &mut GlobalTx,
    orgs: &[OrgId],
    actor: &Actor,
    event: impl Into<Event>,
) -> Result<()> {
    let event = event.into();
    for &org in orgs {
        tx.cross_into(Some(org)).await?;
        insert(tx, org, actor, &event).await?;
    }
    tx.cross_into(None).await
}

async fn insert(tx: &mut GlobalTx, org: OrgId, actor: &Actor, event: &Event) -> Result<()> {
    sqlx::query!(
        "INSERT INTO audit_events (org_id, at, actor_id, actor_email, ip, action, subject, succeeded)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        org as OrgId,
        actor.at,
        actor.user_id() as Option<UserId>,
        actor.user.as_ref().map(|user| &user.email),
        actor.ip.map(|ip| ip.to_string()),
        <&str>::from(event.action),
        event.subject,
        event.succeeded,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Adds to the log of an account or, with none, of the workspace.
pub async fn record_for_account(
    tx: &mut GlobalTx,
    actor: &Actor,
    account: Option<UserId>,
    event: impl Into<Event>,
) -> Result<()> {
    let event = event.into();
    sqlx::query!(
        "INSERT INTO account_events (user_id, at, actor_id, ip, action, subject, succeeded)
         VALUES ($1, $2, $3, $4, $5, $6, $7)",
        account as Option<UserId>,
        actor.at,
        actor.user_id() as Option<UserId>,
        actor.ip.map(|ip| ip.to_string()),
        <&str>::from(event.action),
        event.subject,
        event.succeeded,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}
