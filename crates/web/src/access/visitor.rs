//! Anyone at all, and their browser's session.

use std::net::{IpAddr, SocketAddr};

use accounts::{Caller, Halfway, Progress, Proof};
use anyhow::Context;
use axum::extract::ConnectInfo;
use axum::http::header::{REFERER, USER_AGENT};
use axum::http::request::Parts;
use axum::http::{Method, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use chrono::TimeDelta;
use serde::Serialize;
use serde::de::DeserializeOwned;
use store::challenges;
use store::sessions::SessionKey;
use store::users::User;
use tower_sessions::Session;

use super::{Access, Guard, Who};
use crate::client_ip::client_ip;
use crate::page::{Flash, Page};
use crate::paths::{self, ReturnTo};
use crate::{Console, Result};

const FLASH: &str = "flash";
const HALFWAY: &str = "halfway";

#[derive(Clone)]
pub struct Visitor {
    pub(super) console: Console,
    pub ip: IpAddr,
    /// `None` unless they are signed in.
    pub caller: Option<Caller>,
    /// Where to come back to after a detour: this page or, from an action, its form's page.
    pub(super) here: ReturnTo,
    session: Session,
    method: Method,
    path: String,
    user_agent: String,
}

impl Guard for Visitor {
    const ACCESS: Access = Access { who: Who::Anyone, step_up: false };

    async fn admit(visitor: Visitor, _: &mut Parts) -> Result<Self> {
        Ok(visitor)
    }
}

impl Visitor {
    pub(crate) async fn identify(console: Console, parts: &Parts) -> Result<Self> {
        let session = parts.extensions.get::<Session>().context("no session layer")?.clone();
        let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>();
        let peer = peer.context("the console is served without its peers' addresses")?;
        let ip = client_ip(peer.ip(), &parts.headers, &console.config.trusted_proxies);
        let caller = match session.id() {
            Some(id) => console.accounts.resume_session(id.into(), ip).await?,
            None => None,
        };
        let header = |name| parts.headers.get(name).and_then(|value| value.to_str().ok());
        let here = match parts.method.is_safe() {
            true => Some(parts.uri.clone()),
            false => header(REFERER).and_then(|referer| referer.parse::<Uri>().ok()),
        };
        let here = here.as_ref().and_then(Uri::path_and_query).map(ToString::to_string);
        Ok(Self {
            here: here.unwrap_or_default().into(),
            method: parts.method.clone(),
            path: parts.uri.path().to_owned(),
            user_agent: header(USER_AGENT).unwrap_or_default().to_owned(),
            console,
            ip,
            caller,
            session,
        })
    }

    pub(super) fn of(parts: &Parts) -> Result<Self> {
        Ok(parts.extensions.get::<Self>().context("the visitor was not identified")?.clone())
    }

    /// Takes the flash message, so call it only for a page that will be shown.
    pub async fn page(&self) -> Result<Page> {
        let flash = self.session.get(FLASH).await?;
        if flash.is_some() {
            self.session.remove_value(FLASH).await?;
        }
        Ok(Page { flash, ..self.page_without_flash() })
    }

    pub(crate) fn page_without_flash(&self) -> Page {
        let user = self.caller.as_ref().map(|caller| caller.user.clone());
        Page { user, flash: None, path: self.path.clone(), now: self.clock.now() }
    }

    /// Ends an action: goes to `path`, and says there what was done.
    pub async fn done(&self, text: impl Into<String>, path: &str) -> Result<Response> {
        self.session.insert(FLASH, Flash { is_warning: false, text: text.into() }).await?;
        Ok(Redirect::to(path).into_response())
    }

    /// Puts a warning on the next page.
    pub async fn warn(&self, text: impl Into<String>) -> Result<()> {
        Ok(self.session.insert(FLASH, Flash { is_warning: true, text: text.into() }).await?)
    }

    /// What binds a challenge to this browser. It starts a session if there is none.
    pub async fn session_key(&self) -> Result<SessionKey> {
        // A change is what makes tower-sessions send the cookie.
        self.session.insert("started", true).await?;
        self.session.save().await?;
        Ok(self.session.id().context("a saved session has an id")?.into())
    }

    /// Keeps `state` for this browser, in place of any earlier one of its kind.
    pub async fn challenge(
        &self,
        kind: &str,
        state: &impl Serialize,
        lifetime: TimeDelta,
    ) -> Result<()> {
        let key = self.session_key().await?;
        Ok(challenges::put(&self.db, key, kind, state, self.clock.now() + lifetime).await?)
    }

    pub async fn read_challenge<T: DeserializeOwned>(&self, kind: &str) -> Result<Option<T>> {
        let Some(id) = self.session.id() else { return Ok(None) };
        Ok(challenges::peek(&self.db, id.into(), kind, self.clock.now()).await?)
    }

    /// Of two requests at once, one gets it.
    pub async fn spend_challenge<T: DeserializeOwned>(&self, kind: &str) -> Result<Option<T>> {
        let Some(id) = self.session.id() else { return Ok(None) };
        Ok(challenges::take(&self.db, id.into(), kind, self.clock.now()).await?)
    }

    /// Goes on from a first factor: to the second one if the user has any, or else to `next`.
    pub async fn advance(&self, progress: Progress, next: &ReturnTo) -> Result<Response> {
        match progress {
            Progress::Complete(proof) => self.sign_in(proof, next).await,
            Progress::NeedsSecondFactor(halfway) => {
                // Someone who gives up on a step-up stays signed in as they were.
                if self.caller.is_none() {
                    self.session.cycle_id().await?;
                }
                self.session.insert(HALFWAY, halfway).await?;
                Ok(Redirect::to(&next.via(paths::SECOND_FACTOR)).into_response())
            }
        }
    }

    /// The sign-in that this browser has begun, while it can still be finished.
    pub async fn halfway(&self) -> Result<Option<(Halfway, User)>> {
        let Some(halfway) = self.session.get(HALFWAY).await? else { return Ok(None) };
        Ok(self.accounts.halfway_user(&halfway).await?.map(|user| (halfway, user)))
    }

    /// Replaces this browser's session with a new one for the proved user.
    pub async fn sign_in(&self, proof: Proof, next: &ReturnTo) -> Result<Response> {
        self.forget().await?;
        let key = self.session_key().await?;
        self.accounts.start_session(proof, key, self.ip, &self.user_agent).await?;
        Ok(Redirect::to(next.as_str()).into_response())
    }

    /// Drops this browser's session, and all that is in it.
    pub async fn forget(&self) -> Result<()> {
        if self.session.id().is_some() {
            self.session.flush().await?;
        }
        Ok(())
    }

    /// For the audit log. The query is left out, since it may hold a token.
    pub(super) fn request_line(&self) -> String {
        format!("{} {}", self.method, &self.path[..self.path.floor_char_boundary(200)])
    }
}
