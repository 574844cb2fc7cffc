//! The program behind a request, as its token proves.
//!
//! Invariant: a handler reaches its tenant's rows only by naming the scope that this takes.

use std::net::SocketAddr;

use axum::extract::{ConnectInfo, FromRequestParts};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use chrono::{DateTime, Utc};
use domain::OrgId;
use store::api_tokens::{ApiToken, Scope};
use store::audit::{self, Action, Actor};
use store::{Db, TenantTx};

use super::error::{ApiError, Result};
use crate::Console;
use crate::client_ip::client_ip;

pub struct Client {
    db: Db,
    org: OrgId,
    token: ApiToken,
    actor: Actor,
}

impl FromRequestParts<Console> for Client {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, console: &Console) -> Result<Self> {
        let unknown = |message| ApiError::new(StatusCode::UNAUTHORIZED, message);
        let secret = bearer(parts).ok_or_else(|| {
            unknown("Send an API token in the header `Authorization: Bearer TOKEN`.")
        })?;
        let (org, token) = console.accounts.use_api_token(secret).await?.ok_or_else(|| {
            unknown("This token is wrong, expired or revoked. An admin can make a new one.")
        })?;
        if org.is_suspended {
            let message =
                "The organization is suspended. Only the service's operator can lift that.";
            return Err(ApiError::new(StatusCode::FORBIDDEN, message));
        }
        let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>();
        let proxies = &console.config.trusted_proxies;
        let ip = peer.map(|peer| client_ip(peer.ip(), &parts.headers, proxies));
        let actor = Actor { user: None, ip, at: console.clock.now() };
        Ok(Self { db: console.db.clone(), org: org.id, token, actor })
    }
}

impl Client {
    pub async fn tx(&self, needed: Scope) -> Result<TenantTx> {
        let mut tx = self.db.tenant(self.org).await?;
        if self.token.allows(needed) {
            return Ok(tx);
        }
        if audit::admits_denial(&mut tx, self.token.id, self.now()).await? {
            let event = Action::UseApi.refused(format!("“{}” without {needed}", self.token.name));
            audit::record(&mut tx, &self.actor, event).await?;
            tx.commit().await?;
        }
        let message =
            format!("This takes the scope {needed}. An admin can make a token that has it.");
        Err(ApiError::new(StatusCode::FORBIDDEN, message))
    }

    /// Commits a change, and puts it in the audit log. `what` goes on from "Used the API token to".
    pub async fn commit(&self, mut tx: TenantTx, what: &str) -> Result<()> {
        let event = Action::UseApi.on(format!("“{}” to {what}", self.token.name));
        audit::record(&mut tx, &self.actor, event).await?;
        Ok(tx.commit().await?)
    }

    pub fn name(&self) -> &str {
        &self.token.name
    }

    pub fn now(&self) -> DateTime<Utc> {
        self.actor.at
    }
}

fn bearer(parts: &Parts) -> Option<&str> {
    let (scheme, token) = parts.headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}
