//! The side that the product calls: the REST routes and GraphQL that it uses, and git over HTTP.
//!
//! A route that is not modelled answers 501, so that it cannot pass for a missing object.

mod app;
mod auth;
mod background;
pub(super) mod call;
mod checks;
mod comments;
mod git;
mod git_data;
mod graphql;
mod labels;
mod person;
mod repos;
mod reviews;

use axum::response::{IntoResponse, Response};
use http::request::Parts;
use percent_encoding::percent_decode_str;

use self::call::{Answer, Call, Refusal, Reply};
use super::state::{API_PREFIX, State};
use super::{Hub, web};

pub fn answer(hub: &Hub, head: &Parts, body: &[u8]) -> Response {
    if head.method == "POST" && head.uri.path() == "/api/graphql" {
        let call = Call { site: &hub.site, head, body };
        let answer =
            call.check_headers().and_then(|()| graphql::answer(&mut hub.state.lock(), &call));
        return answer.into_response();
    }
    let Some(path) = head.uri.path().strip_prefix(API_PREFIX) else {
        let page = web::answer(hub, &Call { site: &hub.site, head, body });
        return page.unwrap_or_else(|| git::answer(hub, head, body).into_response());
    };
    let decode = |segment| percent_decode_str(segment).decode_utf8_lossy();
    let segments: Vec<_> = path.split('/').skip(1).map(decode).collect();
    let path: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();
    let call = Call { site: &hub.site, head, body };
    let answer = call.check_headers().and_then(|()| route(&mut hub.state.lock(), &call, &path));
    let limits = hub.site.calls_left.lock().map(|left| {
        let reset = hub.site.now().timestamp() + 3600;
        [
            ("x-ratelimit-limit", 5000),
            ("x-ratelimit-remaining", left.into()),
            ("x-ratelimit-reset", reset),
        ]
    });
    (limits, answer.map(|reply| reply.conditional(&call))).into_response()
}

fn route(state: &mut State, call: &Call, path: &[&str]) -> Answer {
    match path {
        ["app", ..] | ["repos", _, _, "installation"] => {
            auth::as_app(call)?;
            app::route(state, call, path)
        }
        ["app-manifests", code, "conversions"] if call.method() == "POST" => {
            app::convert(state, call, code)
        }
        ["user", rest @ ..] if call.method() == "GET" => person::route(state, call, rest),
        ["installation", "token"] if call.method() == "DELETE" => {
            auth::token(state, call.site, call.bearer())?;
            state.tokens.remove(call.bearer());
            Ok(Reply::nothing())
        }
        ["installation", "repositories"] => {
            let token = auth::token(state, call.site, call.bearer())?;
            let reached = state.repos.values().filter(|repo| token.reaches(repo));
            Ok(call.page(reached, |repo| repo.json()).within("repositories"))
        }
        ["repos", owner, name, rest @ ..] => {
            let token = auth::token(state, call.site, call.bearer())?;
            let name = format!("{owner}/{name}");
            let repo = state.repo_named(&name).filter(|repo| token.reaches(repo));
            let repo = repo.ok_or_else(Refusal::not_found)?;
            let id = repo.id.to_string();
            if repo.full_name().eq_ignore_ascii_case(&name) {
                route(state, call, &[&["repositories", &id], rest].concat())
            } else {
                Ok(Reply::moved(call, &id))
            }
        }
        ["repositories", id, rest @ ..] => {
            let token = auth::token(state, call.site, call.bearer())?;
            let repo = state.repos.get_mut(&call::id(id)?).filter(|repo| token.reaches(repo));
            let repo = repo.ok_or_else(Refusal::not_found)?;
            auth::permit(&token, repo, call, rest)?;
            repos::route(repo, call, rest)
        }
        _ => Err(Refusal::not_modelled()),
    }
}
