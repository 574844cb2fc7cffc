//! Going to GitHub to learn who someone is there, and coming back.
//!
//! Invariant: a `state` works once, for ten minutes, in the browser that set out with it. The
//! person's token lasts no longer than the request that brings them back.

use axum::response::{IntoResponse, Redirect, Response};
use chrono::TimeDelta;
use github::{Authorization, OauthClient};
use serde::{Deserialize, Serialize};

use super::connect::{self, Target};
use super::sign_in;
use crate::access::Visitor;
use crate::forms::Query;
use crate::paths::{self, ReturnTo};
use crate::routes::Routes;
use crate::{Result, WebError};

const TRIP: &str = "github-trip";
const LIFETIME: TimeDelta = TimeDelta::minutes(10);

pub fn routes(routes: &mut Routes) {
    routes.get(paths::GITHUB_CALLBACK, come_back);
}

#[derive(Serialize, Deserialize)]
pub enum Errand {
    SignIn { next: String },
    AddToAccount,
    Connect(Target),
}

#[derive(Serialize, Deserialize)]
struct Trip {
    authorization: Authorization,
    errand: Errand,
}

/// What GitHub sends a browser back with. Someone who cancels brings no code.
#[derive(Deserialize)]
pub struct Return {
    #[serde(default)]
    pub state: String,
    pub code: Option<String>,
}

pub async fn set_out(visitor: &Visitor, errand: Errand) -> Result<Response> {
    let trip = Trip { authorization: Authorization::generate(), errand };
    let page =
        visitor.connector.github.authorize_page(&client(visitor).await?, &trip.authorization);
    visitor.challenge(TRIP, &trip, LIFETIME).await?;
    Ok(Redirect::to(page.as_str()).into_response())
}

pub fn not_begun_here() -> WebError {
    let text = "That visit to GitHub took too long, is over already, or began in another browser. Start again.";
    WebError::Refused(text.to_owned())
}

async fn come_back(visitor: Visitor, Query(back): Query<Return>) -> Result<Response> {
    let trip = visitor.spend_challenge::<Trip>(TRIP).await?;
    let trip =
        trip.filter(|trip| trip.authorization.state == back.state).ok_or_else(not_begun_here)?;
    let start = trip.errand.start(&visitor);
    match (finish(&visitor, trip, back.code).await, start) {
        (Err(WebError::Refused(why)), Some(start)) => {
            visitor.warn(why).await?;
            Err(WebError::Detour(start))
        }
        (ended, _) => ended,
    }
}

async fn finish(visitor: &Visitor, trip: Trip, code: Option<String>) -> Result<Response> {
    let declined = || {
        WebError::Refused("You did not authorize the App on GitHub, so nothing has changed.".into())
    };
    let (code, client) = (code.ok_or_else(declined)?, client(visitor).await?);
    let person = visitor.connector.github.sign_in(&client, &trip.authorization, &code).await?;
    match trip.errand {
        Errand::SignIn { next } => sign_in::finish(visitor, &person, &next.into()).await,
        Errand::AddToAccount => sign_in::add_to_account(visitor, &person).await,
        Errand::Connect(target) => connect::note_ownership(visitor, &person, target).await,
    }
}

async fn client(visitor: &Visitor) -> Result<OauthClient> {
    Ok(visitor.connector.oauth_client(visitor.accounts.url(paths::GITHUB_CALLBACK)).await?)
}

impl Errand {
    /// The page on which to try again, if we know of one.
    fn start(&self, visitor: &Visitor) -> Option<String> {
        match self {
            Self::SignIn { next } => {
                Some(crate::pages::sign_in::first_step(visitor, &ReturnTo::from(next.clone())))
            }
            Self::AddToAccount => Some(paths::SECURITY.to_owned()),
            Self::Connect(Target::Own { slug }) => Some(paths::repositories(slug)),
            Self::Connect(Target::Handoff(_)) => None,
        }
    }
}
