//! Reads a response, up to a limit.

use reqwest::header::HeaderMap;
use reqwest::{RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;

use super::Fault;
use crate::Provider;

pub(super) const REPLY_LIMIT_MIB: usize = 8;

/// Why an exchange brought no JSON to read.
#[derive(Debug)]
pub(super) enum Trouble {
    Refused {
        status: StatusCode,
        headers: Box<HeaderMap>,
        body: Vec<u8>,
    },
    Transport(reqwest::Error),
    NotJson,
    TooLarge,
    /// We failed before anything left this machine.
    Unsent,
}

impl Trouble {
    pub fn may_be_billed(&self) -> bool {
        match self {
            Self::Transport(error) => !error.is_connect() && !error.is_builder(),
            Self::NotJson | Self::TooLarge => true,
            Self::Refused { .. } | Self::Unsent => false,
        }
    }
}

pub(crate) async fn fetch_json<T: DeserializeOwned>(
    request: RequestBuilder,
    provider: &Provider,
) -> Result<T, Fault> {
    let parse = |body: Vec<u8>| serde_json::from_slice(&body).map_err(|_| Trouble::NotJson);
    fetch(request).await.and_then(parse).map_err(|trouble| Fault::of(trouble, provider, None))
}

pub(super) async fn fetch(request: RequestBuilder) -> Result<Vec<u8>, Trouble> {
    let mut response = request.send().await.map_err(Trouble::Transport)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(Trouble::Transport)? {
        within_limit(body.len() + chunk.len())?;
        body.extend_from_slice(&chunk);
    }
    match response.status() {
        status if status.is_success() => Ok(body),
        status => {
            Err(Trouble::Refused { status, headers: response.headers().clone().into(), body })
        }
    }
}

pub(super) fn within_limit(bytes: usize) -> Result<(), Trouble> {
    if bytes > REPLY_LIMIT_MIB << 20 { Err(Trouble::TooLarge) } else { Ok(()) }
}
