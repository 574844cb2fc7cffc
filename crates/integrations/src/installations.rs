//! Follows what becomes of a tenant's installation: renamed, suspended, or deleted.
//!
//! Asking about an installation draws on one allowance for the whole App, while listing its
//! repositories is free when nothing has changed. So it is asked about only when that list gives
//! cause.

use chrono::Utc;
use domain::{InstallationId, OrgId};
use github::{AccountKind, App};
use store::Db;
use store::audit::{self, Action, Actor, Event};
use store::installations::{self, Installation};

use crate::{Error, Result, repositories};

/// Brings the installation and its repositories up to date. Returns whether it can be used.
pub async fn refresh(db: &Db, org: OrgId, app: &App, known: &Installation) -> Result<bool> {
    let now = match look(db, org, app, known).await {
        Ok(Some(now)) => now,
        Ok(None) => {
            release(db, org, known.id, &the_service(), Action::UninstallGithubApp).await?;
            return Ok(false);
        }
        Err(Error::Github(error)) => {
            Installation { problem: Some(error.to_string()), ..known.clone() }
        }
        Err(error) => return Err(error),
    };
    if now != *known {
        record(db, org, known, &now).await?;
    }
    Ok(!now.suspended && now.problem.is_none())
}

/// Lets an installation go. Returns whether the tenant had it.
pub(crate) async fn release(
    db: &Db,
    org: OrgId,
    id: InstallationId,
    actor: &Actor,
    why: Action,
) -> Result<bool> {
    let mut tx = db.tenant(org).await?;
    let Some(account) = installations::release(&mut tx, id).await? else { return Ok(false) };
    repositories::remove_all(&mut tx, id).await?;
    audit::record(&mut tx, actor, why.on(account)).await?;
    tx.commit().await?;
    Ok(true)
}

pub(crate) fn row(installation: github::Installation) -> Installation {
    Installation {
        id: installation.id,
        account_login: installation.account_login,
        on_organization: installation.account_kind == AccountKind::Organization,
        suspended: installation.suspended,
        problem: None,
    }
}

/// `None` once it has been uninstalled.
async fn look(
    db: &Db,
    org: OrgId,
    app: &App,
    known: &Installation,
) -> Result<Option<Installation>> {
    let listed = repositories::follow(db, org, app, known.id).await;
    let as_known = |list: &Vec<domain::Repository>| {
        list.first().is_some_and(|one| one.owner == known.account_login)
    };
    if listed.as_ref().is_ok_and(as_known) {
        return Ok(Some(Installation { suspended: false, problem: None, ..known.clone() }));
    }
    match (app.installation(known.id).await?.map(row), listed) {
        (Some(now), Err(error)) if !now.suspended => Err(error),
        (now, _) => Ok(now),
    }
}

async fn record(db: &Db, org: OrgId, known: &Installation, now: &Installation) -> Result<()> {
    let mut tx = db.tenant(org).await?;
    if !installations::update(&mut tx, known, now).await? {
        return Ok(());
    }
    if now.suspended {
        repositories::remove_all(&mut tx, now.id).await?;
    }
    for event in changes(known, now) {
        audit::record(&mut tx, &the_service(), event).await?;
    }
    Ok(tx.commit().await?)
}

fn changes(known: &Installation, now: &Installation) -> impl Iterator<Item = Event> {
    let (before, after) = (&known.account_login, &now.account_login);
    let renamed =
        (before != after).then(|| Action::RenameGithubAccount.on(format!("{before} to {after}")));
    let state =
        if now.suspended { Action::SuspendInstallation } else { Action::ResumeInstallation };
    renamed.into_iter().chain((known.suspended != now.suspended).then(|| state.on(after)))
}

fn the_service() -> Actor {
    Actor::service(Utc::now())
}
