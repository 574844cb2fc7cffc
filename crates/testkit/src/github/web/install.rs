//! Installing the App. An owner can; a member can only ask.

use axum::response::Response;
use http::StatusCode;

use super::page::{self, Button};
use crate::github::api::call::Call;
use crate::github::state::State;

pub fn choose(state: &mut State, call: &Call) -> Response {
    let (Some(account), Some(login)) = (call.field("account"), call.field("login")) else {
        return page::ask(call, "Install the App", &[], &choices(call));
    };
    let is_owner = call.site.accounts.lock().owns(&login, &account);
    let action = if state.installation_on(&account).is_some() { "update" } else { "install" };
    let id = is_owner.then(|| state.install(call.site, &account, true).id.to_string());
    let Some(back) = call.site.registration.lock().setup_url.clone() else {
        return page::tell("Done", &["The App has no setup URL to go back to.".into()]);
    };
    match &id {
        Some(id) => {
            page::send_back(call, back, &[("installation_id", id), ("setup_action", action)])
        }
        None => page::send_back(call, back, &[("setup_action", "request")]),
    }
}

pub fn show(state: &State, id: &str) -> Response {
    let Some(installation) = id.parse().ok().and_then(|id| state.installations.get(&id)) else {
        return page::refuse(StatusCode::NOT_FOUND, "There is no such installation");
    };
    let reached = state.repos.values().filter(|repo| repo.is_in(installation.id));
    page::tell("Repository access", &Vec::from_iter(reached.map(|repo| repo.full_name())))
}

fn choices(call: &Call) -> Vec<Button> {
    let app = call.site.registration.lock().clone();
    let accounts = call.site.accounts.lock();
    let own = accounts.people.keys().map(|login| (login, login));
    let all = accounts.roles.keys().map(|(org, login)| (org, login)).chain(own);
    all.filter(|(account, _)| app.public || **account == app.owner)
        .map(|(account, login)| {
            let verb = if accounts.owns(login, account) { "Install" } else { "Request" };
            let fields = vec![("account", account.clone()), ("login", login.clone())];
            Button { label: format!("{verb} on {account} as {login}"), fields }
        })
        .collect()
}
