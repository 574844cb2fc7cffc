//! Where a user is signed in.

use askama::Template;
use askama_web::WebTemplate;
use axum::response::Response;
use domain::SessionId;
use store::sessions::Session;

use crate::access::{Fresh, SignedIn};
use crate::forms::Path;
use crate::page::Page;
use crate::routes::Routes;
use crate::{Result, WebError, paths};

/// Each browser also names the ones that it descends from, so the order matters.
const BROWSERS: &[(&str, &str)] =
    &[("Edg", "Edge"), ("Firefox/", "Firefox"), ("Chrome/", "Chrome"), ("Safari/", "Safari")];
const SYSTEMS: &[(&str, &str)] = &[
    ("iPhone", "iOS"),
    ("Android", "Android"),
    ("Windows", "Windows"),
    ("Mac OS X", "macOS"),
    ("Linux", "Linux"),
];

pub fn routes(routes: &mut Routes) {
    routes.get(paths::SESSIONS, list);
    routes.post("/account/sessions/{id}/end", end);
    routes.post(paths::END_OTHER_SESSIONS, end_others);
}

#[derive(Template, WebTemplate)]
#[template(path = "account/sessions.html")]
struct SessionsPage {
    page: Page,
    sessions: Vec<Session>,
    current: SessionId,
}

async fn list(me: SignedIn) -> Result<SessionsPage> {
    let sessions = me.accounts.sessions(me.user().id).await?;
    Ok(SessionsPage { page: me.page().await?, sessions, current: me.caller.session.id })
}

async fn end(Fresh(me): Fresh<SignedIn>, Path(id): Path<SessionId>) -> Result<Response> {
    if !me.accounts.end_session(&me.caller, id).await? {
        return Err(WebError::NotFound);
    }
    me.done("That session is ended.", paths::SESSIONS).await
}

async fn end_others(Fresh(me): Fresh<SignedIn>) -> Result<Response> {
    me.accounts.end_other_sessions(&me.caller).await?;
    me.done("Your other sessions are ended.", paths::SESSIONS).await
}

/// "Firefox on Linux": enough for someone to tell their own devices apart.
fn device(user_agent: &str) -> String {
    let find = |names: &[(&str, &'static str)]| {
        names.iter().find(|(mark, _)| user_agent.contains(mark)).map(|(_, name)| *name)
    };
    let browser = find(BROWSERS).unwrap_or("Unknown browser");
    find(SYSTEMS).map_or_else(|| browser.to_owned(), |system| format!("{browser} on {system}"))
}
