//! A stand-in for Stripe: the API that billing uses, Checkout, the portal and signed events.
//!
//! It is strict where Stripe is, and refuses every parameter that it does not know. It has never
//! been compared with the live service.

mod api;
mod books;
mod pages;
mod parameters;

use std::fs;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::routing::get;
use chrono::{DateTime, Utc};
use domain::Clock;
use hmac::{Hmac, KeyInit, Mac};
use http::Request;
use parking_lot::{Mutex, MutexGuard};
use sha2::Sha256;
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

pub use books::{StripeBooks, StripeSubscription};

type Shared = Arc<Mutex<StripeBooks>>;

pub struct FakeStripe {
    books: Shared,
    secrets: TempDir,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

/// An event's body.
#[derive(Debug, Clone)]
pub struct StripeEvent(pub String);

impl FakeStripe {
    pub const SECRET_KEY: &str = "sk_test_standin";
    pub const WEBHOOK_SECRET: &str = "whsec_standin";
    /// 49 dollars a month.
    pub const PRICE: &str = "price_team";

    pub async fn start(clock: Clock) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.expect("a port is free");
        let origin = format!("http://{}", listener.local_addr().expect("it has an address"));
        let books = Arc::new(Mutex::new(StripeBooks::new(origin, clock)));
        let router = Router::new()
            .route("/checkout/{id}", get(pages::checkout).post(pages::pay))
            .route("/portal/{id}", get(pages::portal).post(pages::manage))
            .fallback(api::answer)
            .with_state(books.clone());
        let server = tokio::spawn(axum::serve(listener, router).into_future());
        let secrets = TempDir::new().expect("a temporary folder can be made");
        for (name, secret) in [("key", Self::SECRET_KEY), ("webhook", Self::WEBHOOK_SECRET)] {
            fs::write(secrets.path().join(name), secret).expect("a secret can be saved");
        }
        Self { books, secrets, _server: AbortOnDropHandle::new(server) }
    }

    /// The `[billing]` table of a config file that uses it.
    pub fn config(&self) -> String {
        let (folder, url, price) = (self.secrets.path().display(), self.url(), Self::PRICE);
        format!(
            "[billing]\nsecret_key_file = '{folder}/key'\nwebhook_secret_file = '{folder}/webhook'\n\
             price = '{price}'\napi_url = '{url}'\n\
             terms_url = 'https://example.com/terms'\nprivacy_url = 'https://example.com/privacy'\n"
        )
    }

    pub fn url(&self) -> String {
        self.books().origin.clone()
    }

    /// Its state, to read and to change. It answers nothing while this is held.
    pub fn books(&self) -> MutexGuard<'_, StripeBooks> {
        StripeBooks::open(&self.books)
    }

    pub fn take_events(&self) -> Vec<StripeEvent> {
        std::mem::take(&mut self.books().events)
    }
}

impl StripeEvent {
    /// The value of `Stripe-Signature`.
    pub fn signature(&self, secret: &str, at: DateTime<Utc>) -> String {
        let time = at.timestamp();
        let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("any key will do");
        let digest = mac.chain_update(format!("{time}.{}", self.0)).finalize().into_bytes();
        format!("t={time},v1={}", hex::encode(digest))
    }

    pub fn request(&self, signature: &str) -> Request<Body> {
        let request = Request::post("/webhooks/stripe").header("stripe-signature", signature);
        request.body(self.0.clone().into()).expect("a valid request")
    }
}
