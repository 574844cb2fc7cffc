//! Verifies one of Stripe's webhooks, and reads whom it is about.
//!
//! A payload has the shape of the endpoint's API version, which the operator chooses, while
//! async-stripe's verifier also parses the whole object in its own. So the check is made here.
//!
//! Invariant: nothing is read but the event's id and its customer.

use chrono::{DateTime, Utc};
use hmac::{Hmac, KeyInit, Mac};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;
use sha2::Sha256;

pub const PATH: &str = "/webhooks/stripe";
const TOLERANCE_SECS: u64 = 300;

/// `header` is `Stripe-Signature`. While a secret is being rolled, it has a `v1` for each.
pub fn is_signed(body: &[u8], header: &str, secret: &SecretString, now: DateTime<Utc>) -> bool {
    let values =
        |key: &'static str| header.split(',').filter_map(move |part| part.strip_prefix(key));
    let Some(time) = values("t=").next() else { return false };
    let is_fresh = time.parse().is_ok_and(|time| now.timestamp().abs_diff(time) <= TOLERANCE_SECS);
    let key = secret.expose_secret().as_bytes();
    if !is_fresh || key.is_empty() {
        return false;
    }
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("a key may have any length");
    let mac = mac.chain_update(time).chain_update(".").chain_update(body);
    values("v1=").flat_map(hex::decode).any(|given| mac.clone().verify_slice(&given).is_ok())
}

#[derive(Deserialize)]
pub struct Event {
    pub id: String,
    #[serde(default)]
    data: Value,
}

impl Event {
    pub fn parse(body: &[u8]) -> Option<Self> {
        serde_json::from_slice(body).ok()
    }

    pub fn customer(&self) -> Option<&str> {
        let object = &self.data["object"];
        object[if object["object"] == "customer" { "id" } else { "customer" }].as_str()
    }
}
