//! The routes that the App calls as itself.

use std::sync::Arc;

use chrono::TimeDelta;
use domain::RepoId;
use serde::Deserialize;
use serde_json::json;
use uuid::Uuid;

use super::auth;
use super::call::{Answer, Call, Refusal, Reply, id};
use crate::github::FakeGithub;
use crate::github::fields::Fields;
use crate::github::key::APP_KEY;
use crate::github::state::{Installation, Permissions, State, Token};

pub fn route(state: &mut State, call: &Call, path: &[&str]) -> Answer {
    let site = call.site;
    match (call.method(), path) {
        ("GET", ["app"]) => Ok(Reply::ok(site.app())),
        ("GET", ["app", "hook", "config"]) => {
            let url = site.registration.lock().hook_url.clone().ok_or_else(Refusal::not_found)?;
            Ok(Reply::ok(json!({ "url": url, "content_type": "json", "insecure_ssl": "0" })))
        }
        ("GET", ["app", "hook", "deliveries"]) => {
            let statuses = site.deliveries.lock().clone();
            Ok(call.page(statuses.iter().rev(), |status| site.delivery(*status)))
        }
        ("GET", ["app", "installations"]) => {
            Ok(call.page(state.installations.values(), |one| site.installation(one)))
        }
        ("GET", ["app", "installations", installation]) => {
            let installation = state.installations.get(&id(installation)?);
            Ok(Reply::ok(site.installation(installation.ok_or_else(Refusal::not_found)?)))
        }
        ("GET", ["repos", owner, name, "installation"]) => {
            let repo = state.repo_named(&format!("{owner}/{name}"));
            let installation = repo.and_then(|repo| repo.installation.as_ref());
            Ok(Reply::ok(site.installation(installation.ok_or_else(Refusal::not_found)?)))
        }
        ("POST", ["app", "installations", installation, "access_tokens"]) => {
            let installation = state.installations.get(&id(installation)?).cloned();
            mint(state, call, installation.ok_or_else(Refusal::not_found)?)
        }
        _ => Err(Refusal::not_modelled()),
    }
}

/// Needs no credentials: the code is one.
pub fn convert(state: &mut State, call: &Call, code: &str) -> Answer {
    state.grants.manifests.spend(code, call.site.now()).ok_or_else(Refusal::not_found)?;
    let app = call.site.registration.lock().clone();
    Ok(Reply::created(call.site.app().with(json!({
        "client_secret": app.client_secret,
        "webhook_secret": app.hook_url.map(|_| app.webhook_secret),
        "pem": APP_KEY.pem,
    }))))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Scope {
    repository_ids: Option<Vec<RepoId>>,
    permissions: Option<Permissions>,
}

fn mint(state: &mut State, call: &Call, installation: Arc<Installation>) -> Answer {
    if installation.is_suspended() {
        return Err(auth::suspended());
    }
    let scope: Scope = call.json()?;
    let granted = installation.permissions.lock().clone();
    let permissions = scope.permissions.unwrap_or_else(|| granted.clone());
    if !permissions.0.iter().all(|(name, level)| granted.allow(name, *level)) {
        let problem = "The permissions requested are not granted to this installation.";
        return Err(Refusal::new(422, problem));
    }
    let is_reached = |id| state.repos.get(id).is_some_and(|repo| repo.is_in(installation.id));
    if !scope.repository_ids.iter().flatten().all(is_reached) {
        let problem = "There is at least one repository that does not exist or is not accessible \
                       to the parent installation.";
        return Err(Refusal::new(422, problem));
    }
    // As long as a real one, which no longer fits where forty characters did.
    let random = Uuid::new_v4().simple().to_string();
    let secret = format!("ghs_{}_{}", FakeGithub::APP_ID, [random.as_str(); 15].join("."));
    let expires_at = call.site.now() + TimeDelta::hours(1);
    let reply = json!({ "token": secret, "expires_at": expires_at, "permissions": permissions });
    let token = Token { installation, repositories: scope.repository_ids, permissions, expires_at };
    state.tokens.insert(secret, token);
    Ok(Reply::created(reply))
}
