//! Takes Stripe's webhooks in. Stripe tries again for three days after anything but a 2xx.
//!
//! Invariant: an event changes nothing by itself. It only has a worker ask Stripe.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use billing::webhook::{self, Event};
use domain::Clock;
use secrecy::SecretString;
use store::jobs::{self, TendBilling};
use store::{Db, deliveries};

use crate::Refusal;

struct Endpoint {
    db: Db,
    secret: SecretString,
    clock: Clock,
}

pub fn stripe_router(db: Db, secret: SecretString, clock: Clock) -> Router {
    let endpoint = Arc::new(Endpoint { db, secret, clock });
    Router::new().route(webhook::PATH, post(receive)).with_state(endpoint)
}

async fn receive(
    State(endpoint): State<Arc<Endpoint>>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<StatusCode, Refusal> {
    let Endpoint { db, secret, clock } = &*endpoint;
    let signature = headers.get("stripe-signature").and_then(|value| value.to_str().ok());
    if !webhook::is_signed(&body, signature.unwrap_or_default(), secret, clock.now()) {
        return Err(Refusal::StripeSignature);
    }
    let event = Event::parse(&body);
    let event = event.ok_or_else(|| Refusal::Malformed("The body is not an event.".to_owned()))?;
    let Some(customer) = event.customer() else { return Ok(StatusCode::OK) };
    let Some(org) = store::billing::tenant_of(db, customer).await? else {
        return Ok(StatusCode::OK);
    };
    let mut tx = db.tenant(org).await?;
    if !deliveries::record(&mut tx, &event.id).await? {
        return Ok(StatusCode::OK);
    }
    jobs::enqueue(&mut tx, &TendBilling { org }).await?;
    tx.commit().await?;
    Ok(StatusCode::ACCEPTED)
}
