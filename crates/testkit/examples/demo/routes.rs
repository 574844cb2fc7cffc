//! The demo's own routes, all under a random token: two ways in, the page, and its buttons.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, SET_COOKIE};
use axum::response::{AppendHeaders, Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Form, Router};
use serde::Deserialize;
use url::Url;
use web::paths;

use crate::page::PullPage;
use crate::sample::{self, Pull};
use crate::workspace::Demo;

/// Signs in first, so that the check's link opens.
pub const START: &str = "start";
pub const CONSOLE: &str = "console";
pub const PULL: &str = "pull";

type Shared = State<Arc<Demo>>;

#[derive(Deserialize)]
#[serde(tag = "button", rename_all = "lowercase")]
enum Button {
    Open,
    Fix,
    Review,
}

pub fn router(demo: Arc<Demo>) -> Router {
    let start = async |State(demo): Shared| sign_in(&demo, demo.link(PULL)).await;
    let console = async |State(demo): Shared| {
        sign_in(&demo, demo.url(&paths::organization(sample::ORGANIZATION))).await
    };
    let file = |kind, text: &'static str| get(([(CONTENT_TYPE, kind)], text));
    let routes = Router::new()
        .route(&format!("/{START}"), get(start))
        .route(&format!("/{CONSOLE}"), get(console))
        .route(&format!("/{PULL}"), get(show).post(press))
        .route("/page.css", file("text/css", include_str!("page.css")));
    Router::new().nest(&format!("/demo/{}", demo.token), routes).with_state(demo)
}

/// Signs in with the owner's password, and hands the browser that session.
async fn sign_in(demo: &Demo, next: Url) -> Response {
    let cookies = demo.site.signed_in(demo.owner.clone()).await.browser.cookies;
    let cookies = cookies.iter().map(|(name, value)| {
        (SET_COOKIE, format!("{name}={value}; Path=/; HttpOnly; SameSite=Lax"))
    });
    (AppendHeaders(cookies), Redirect::to(next.as_str())).into_response()
}

async fn show(State(demo): Shared) -> impl IntoResponse {
    let page = PullPage::of(&demo).render().expect("a page of plain values");
    ([(CONTENT_SECURITY_POLICY, "default-src 'self'")], Html(page))
}

async fn press(
    State(demo): Shared,
    Form(button): Form<Button>,
) -> Result<Redirect, (StatusCode, String)> {
    let pull = demo.pull.get_or_init(|| Pull::open(&demo.repo));
    match button {
        Button::Open => {}
        Button::Fix => pull.push_fix(),
        Button::Review => _ = pull.on_github.comment(sample::OWNER, "/review"),
    }
    let delivered = demo.deliver_webhooks().await;
    delivered.map_err(|error| (StatusCode::BAD_GATEWAY, format!("{error:#}")))?;
    Ok(Redirect::to(PULL))
}
