//! Authorizing the App. Stricter than GitHub in one way: PKCE is not optional.

use axum::Json;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use chrono::TimeDelta;
use http::StatusCode;
use sha2::{Digest, Sha256};
use url::Url;
use uuid::Uuid;

use super::page::{self, Button};
use crate::github::FakeGithub;
use crate::github::api::call::Call;
use crate::github::state::State;

pub struct Authorized {
    login: String,
    callback: Url,
    challenge: String,
}

pub fn authorize(state: &mut State, call: &Call) -> Response {
    let says = |name, value: &str| call.query::<String>(name).is_some_and(|given| given == value);
    let callbacks = call.site.registration.lock().callback_urls.clone();
    if !says("client_id", FakeGithub::CLIENT_ID) {
        return page::refuse(StatusCode::NOT_FOUND, "No App has this client id");
    }
    let Some(callback) = callbacks.into_iter().find(|url| says("redirect_uri", url.as_str()))
    else {
        return page::refuse(StatusCode::BAD_REQUEST, "The redirect_uri is not one of this App's");
    };
    let Some(challenge) =
        call.query("code_challenge").filter(|_| says("code_challenge_method", "S256"))
    else {
        return page::refuse(StatusCode::BAD_REQUEST, "A code challenge by S256 is needed");
    };
    let people: Vec<_> = call.site.accounts.lock().people.keys().cloned().collect();
    if call.method() == "GET" {
        let button = |login| Button {
            label: format!("Authorize as {login}"),
            fields: vec![("login", login)],
        };
        let cancel = Button { label: "Cancel".into(), fields: Vec::new() };
        let buttons: Vec<_> = people.into_iter().map(button).chain([cancel]).collect();
        return page::ask(call, "Authorize the App", &[], &buttons);
    }
    let Some(login) = call.field("login").filter(|login| people.contains(login)) else {
        return page::send_back(call, callback, &[("error", "access_denied")]);
    };
    let grant = Authorized { login, callback: callback.clone(), challenge };
    let code = state.grants.authorizations.issue(grant, call.site.now() + TimeDelta::minutes(10));
    page::send_back(call, callback, &[("code", &code)])
}

/// Answers 200 to a refusal too, and as a form unless JSON is asked for.
pub fn exchange(state: &mut State, call: &Call) -> Response {
    let (name, value) = match redeem(state, call) {
        Ok(token) => ("access_token", token),
        Err(error) => ("error", error.to_owned()),
    };
    match call.header("accept") {
        "application/json" => Json(serde_json::json!({ name: value })).into_response(),
        _ => format!("{name}={value}").into_response(),
    }
}

fn redeem(state: &mut State, call: &Call) -> Result<String, &'static str> {
    let field = |name| call.field(name).unwrap_or_default();
    let secret = call.site.registration.lock().client_secret.clone();
    if field("client_id") != FakeGithub::CLIENT_ID || field("client_secret") != secret {
        return Err("incorrect_client_credentials");
    }
    let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(field("code_verifier")));
    let grant = state.grants.authorizations.spend(&field("code"), call.site.now());
    let grant =
        grant.filter(|grant| grant.challenge == challenge).ok_or("bad_verification_code")?;
    if field("redirect_uri") != grant.callback.as_str() {
        return Err("redirect_uri_mismatch");
    }
    let token = format!("ghu_{}", Uuid::new_v4().simple());
    state.grants.tokens.insert(token.clone(), grant.login);
    Ok(token)
}
