//! Sends async-stripe's requests through reqwest, so that Stripe is reached through the same
//! proxies and roots of trust as everything else.
//!
//! Invariant: every try of one request has one idempotency key, so a lost reply makes nothing twice.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, StatusCode};
use secrecy::ExposeSecret;
use serde::de::DeserializeOwned;
use serde_json::Value;
use stripe_client_core::{RequestBuilder, StripeMethod, StripeRequest, VERSION};
use uuid::Uuid;

use super::Stripe;
use crate::{Config, Error, Result};

const TIMEOUT: Duration = Duration::from_secs(8);
const RETRIES: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_max_times(2);

struct Failed {
    error: Error,
    may_retry: bool,
}

impl Stripe {
    pub fn new(config: Config) -> reqwest::Result<Self> {
        let http =
            reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT);
        Ok(Self { config, http: http.build()? })
    }

    pub(super) async fn send<T: DeserializeOwned>(&self, request: impl StripeRequest) -> Result<T> {
        let (request, key) = (request.build(), Uuid::new_v4().to_string());
        let tries = (|| self.try_once(&request, &key)).retry(RETRIES).when(|it| it.may_retry);
        let reply = tries.await.map_err(|failed| failed.error)?;
        serde_json::from_value(reply)
            .map_err(|error| Error::Down(format!("its reply cannot be read: {error}")))
    }

    async fn try_once(&self, request: &RequestBuilder, key: &str) -> Result<Value, Failed> {
        let response = self.prepare(request, key).send().await?;
        let status = response.status();
        if status.is_success() {
            return Ok(response.json().await?);
        }
        let is_passing = status.is_server_error()
            || matches!(status, StatusCode::CONFLICT | StatusCode::TOO_MANY_REQUESTS);
        let advice = response.headers().get("stripe-should-retry");
        let may_retry = advice.map_or(is_passing, |advice| advice == "true");
        let reply: Value = response.json().await.unwrap_or_default();
        let error = match reply["error"]["message"].as_str() {
            _ if is_passing => Error::Down(status.to_string()),
            // Stripe's own words would quote part of the key.
            _ if status == StatusCode::UNAUTHORIZED => {
                Error::Rejected("the secret key is wrong or has been revoked".to_owned())
            }
            Some(message) => Error::Rejected(message.to_owned()),
            None => Error::Rejected(status.to_string()),
        };
        Err(Failed { error, may_retry })
    }

    fn prepare(&self, request: &RequestBuilder, key: &str) -> reqwest::RequestBuilder {
        let mut url = self.config.api_url.clone();
        url.set_path(&format!("/v1{}", request.path));
        url.set_query(request.query.as_deref().filter(|query| !query.is_empty()));
        let call = match request.method {
            StripeMethod::Get => self.http.get(url),
            StripeMethod::Delete => self.http.request(Method::DELETE, url),
            StripeMethod::Post => self
                .http
                .post(url)
                .header("idempotency-key", key)
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                .body(request.body.clone().unwrap_or_default()),
        };
        call.bearer_auth(self.config.secret_key.expose_secret())
            .header("stripe-version", VERSION.as_str())
    }
}

impl From<reqwest::Error> for Failed {
    fn from(error: reqwest::Error) -> Self {
        Self { may_retry: !error.is_builder(), error: Error::Down(error.without_url().to_string()) }
    }
}
