//! The routes that take a person's token. It can do what both the person and the App can.

use serde_json::json;

use super::call::{Answer, Call, Refusal, Reply};
use crate::github::state::{Installation, Level, State};

pub fn route(state: &State, call: &Call, path: &[&str]) -> Answer {
    let (site, login) = (call.site, state.grants.tokens.get(call.bearer()));
    let login = login.ok_or_else(|| Refusal::new(401, "Bad credentials"))?;
    let not_allowed = || Refusal::new(403, "Resource not accessible by integration");
    match path {
        [] => Ok(Reply::ok(site.profile(login))),
        ["emails"] if !site.registration.lock().permissions.allow("emails", Level::Read) => {
            Err(not_allowed())
        }
        ["emails"] => {
            let own = site.accounts.lock().people[login].clone();
            let all = [
                (format!("{login}@users.noreply.github.com"), false, true),
                (own.address, true, own.verified),
            ];
            Ok(call.page(all.iter(), |(email, primary, verified)| {
                json!({ "email": email, "primary": primary, "verified": verified, "visibility": null })
            }))
        }
        ["installations"] => {
            let seen = state.installations.values().filter(|one| can_see(state, call, login, one));
            Ok(call.page(seen, |one| site.installation(one)).within("installations"))
        }
        ["memberships", "orgs", org] => {
            let installation = state.installation_on(org);
            if !installation.is_some_and(|one| one.permissions.lock().allow("members", Level::Read))
            {
                return Err(not_allowed());
            }
            let role = site.accounts.lock().role(org, login).map(str::to_owned);
            Ok(Reply::ok(site.membership(org, login, &role.ok_or_else(Refusal::not_found)?)))
        }
        _ => Err(Refusal::not_modelled()),
    }
}

fn can_see(state: &State, call: &Call, login: &str, installation: &Installation) -> bool {
    let (accounts, account) = (call.site.accounts.lock(), installation.account());
    accounts.owns(login, &account)
        || accounts.role(&account, login) == Some("member")
        || state
            .repos
            .values()
            .any(|repo| repo.is_in(installation.id) && repo.roles.contains_key(login))
}
