//! The webhooks that GitHub would send, and their delivery.

use axum::body::Body;
use hmac::{Hmac, KeyInit, Mac};
use http::{Request, StatusCode};
use serde_json::{Value, json};
use sha2::Sha256;
use uuid::Uuid;

use super::FakeGithub;
use super::fields::Fields;
use super::state::{Installation, PostedComment, Repo, Site};

/// Delivering a clone is a redelivery: the id stays the same.
#[derive(Debug, Clone)]
pub struct Webhook {
    pub event: String,
    pub delivery: Uuid,
    pub payload: Value,
}

impl Webhook {
    /// Such as `pull_request.opened`.
    pub fn name(&self) -> String {
        format!("{}.{}", self.event, self.payload["action"].as_str().unwrap_or_default())
    }

    pub fn body(&self) -> Vec<u8> {
        self.payload.to_string().into_bytes()
    }

    /// The signed request, to hand straight to a router.
    pub fn request(&self, url: &str, secret: &str) -> Request<Body> {
        self.signed(url, secret).map(Body::from)
    }

    /// Sends it to a server on loopback.
    pub async fn deliver(&self, url: &str, secret: &str) -> reqwest::Result<StatusCode> {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        Ok(client.execute(self.signed(url, secret).try_into()?).await?.status())
    }

    fn signed(&self, url: &str, secret: &str) -> Request<Vec<u8>> {
        let body = self.body();
        let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("any length of key");
        let digest = hex::encode(mac.chain_update(&body).finalize().into_bytes());
        Request::post(url)
            .header("user-agent", "GitHub-Hookshot/stand-in")
            .header("content-type", "application/json")
            .header("x-github-event", &self.event)
            .header("x-github-delivery", self.delivery.to_string())
            .header("x-github-hook-installation-target-id", FakeGithub::APP_ID.0)
            .header("x-github-hook-installation-target-type", "integration")
            .header("x-hub-signature-256", format!("sha256={digest}"))
            .body(body)
            .expect("a URL")
    }
}

impl FakeGithub {
    /// Adds to the App's list of recent deliveries. 0 is no answer.
    pub fn note_delivery(&self, status: u16) {
        self.hub.site.deliveries.lock().push(status);
    }
}

impl Site {
    pub fn delivery(&self, status: u16) -> Value {
        let words = match status {
            0 => "timed out".into(),
            200..300 => "OK".into(),
            _ => format!("Invalid HTTP Response: {status}"),
        };
        json!({ "id": self.next_id::<i64>(), "guid": Uuid::new_v4(), "delivered_at": self.now() })
            .with(json!({ "redelivery": false, "duration": 0.1, "event": "ping" }))
            .with(json!({ "status": words, "status_code": status }))
            .fill("action installation_id repository_id", ())
    }

    /// For the events that are about the installation itself, which carry all of it.
    pub fn announce(&self, event: &str, installation: &Installation, fields: Value) {
        let fields = fields.fill("installation", self.installation(installation));
        self.queue(event, FakeGithub::MEMBER, fields);
    }

    fn queue(&self, event: &str, sender: &str, fields: Value) {
        if self.registration.lock().hook_url.is_none() {
            return;
        }
        let payload = fields.fill("sender", self.user(sender));
        self.outbox.lock().push(Webhook { event: event.into(), delivery: Uuid::new_v4(), payload });
    }
}

impl Repo {
    /// A repository that the App cannot reach sends nothing.
    pub fn announce(&self, event: &str, sender: &str, fields: Value) {
        if let Some(installation) = self.installation.as_ref().filter(|one| !one.is_suspended()) {
            let installation = json!({ "id": installation.id, "node_id": "N_installation" });
            let about = json!({ "installation": installation, "repository": self.json() });
            self.site.queue(event, sender, fields.with(about));
        }
    }

    pub fn announce_pull(&self, number: u64, fields: Value) {
        let pull = &self.pulls[&number];
        let about = json!({ "number": number, "pull_request": self.pull_json(pull) });
        self.announce("pull_request", &pull.author, fields.with(about));
    }

    pub fn announce_comment(&self, comment: &PostedComment, fields: Value) {
        let fields = fields.fill("comment", self.comment_json(comment));
        let (event, fields) = match comment.place {
            None => ("issue_comment", fields.fill("issue", self.issue_json(comment.number))),
            Some(_) => {
                let pull = self.pull_json(&self.pulls[&comment.number]);
                ("pull_request_review_comment", fields.fill("pull_request", pull))
            }
        };
        self.announce(event, &comment.author, fields);
    }
}
