//! Creating the App from a manifest, and what an App must be allowed in order to serve.

use std::collections::BTreeMap;

use domain::AppId;
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::transport::Request;
use crate::{AccountKind, Github, Installation, Result};

/// `issues` is needed to hear of comments, and `members` and `emails` to learn who someone is.
const PERMISSIONS: [(&str, &str); 8] = [
    ("checks", "write"),
    ("contents", "read"),
    ("emails", "read"),
    ("issues", "read"),
    ("members", "read"),
    ("merge_queues", "read"),
    ("metadata", "read"),
    ("pull_requests", "write"),
];

/// Those about installations come unasked, and a manifest that names them is refused.
const EVENTS: [&str; 8] = [
    "check_run",
    "installation_target",
    "issue_comment",
    "merge_group",
    "pull_request",
    "pull_request_review_comment",
    "pull_request_review_thread",
    "repository",
];

pub struct Manifest {
    pub name: String,
    pub homepage: Url,
    /// Where GitHub sends the browser once the App is made.
    pub created_url: Url,
    /// The same, once someone has authorized it.
    pub callback_url: Url,
    /// The same, once someone has installed it or changed its repositories.
    pub setup_url: Url,
    pub webhook_url: Option<Url>,
    pub write_contents: bool,
    pub write_issues: bool,
}

/// The App's settings on GitHub.
#[derive(Debug, Clone, Deserialize)]
pub struct Registration {
    pub id: AppId,
    pub slug: String,
    /// Older Enterprise Servers leave it out.
    pub client_id: Option<String>,
    #[serde(default, deserialize_with = "login_if_any")]
    pub owner: Option<String>,
    /// `read`, `write` or `admin`, by name.
    pub permissions: BTreeMap<String, String>,
    pub events: Vec<String>,
}

/// GitHub shows these once.
#[derive(Deserialize)]
pub struct Credentials {
    pub id: AppId,
    pub client_id: String,
    pub client_secret: SecretString,
    pub pem: SecretString,
    pub webhook_secret: Option<SecretString>,
}

impl Github {
    /// Trades the code that a manifest's flow ends with. It works once, within an hour.
    pub async fn convert_manifest(&self, code: &str) -> Result<(Registration, Credentials)> {
        let url = self.url(["app-manifests", code, "conversions"]);
        let request = Request::spend(url);
        let reply = self.call(&request, None, false).await?;
        Ok((reply.json()?, reply.json()?))
    }
}

impl Manifest {
    /// The value of the form field `manifest`.
    pub fn to_json(&self) -> String {
        let mut permissions = BTreeMap::from(PERMISSIONS);
        let chosen = [("contents", self.write_contents), ("issues", self.write_issues)];
        permissions
            .extend(chosen.into_iter().filter(|(_, on)| *on).map(|(name, _)| (name, "write")));
        let mut manifest = json!({
            "name": self.name,
            "url": self.homepage,
            "public": true,
            "redirect_url": self.created_url,
            "callback_urls": [self.callback_url],
            "setup_url": self.setup_url,
            "setup_on_update": true,
            "default_permissions": permissions,
        });
        if let Some(url) = &self.webhook_url {
            manifest["hook_attributes"] = json!({ "url": url });
            manifest["default_events"] = json!(EVENTS);
        }
        manifest.to_string()
    }
}

impl Registration {
    /// Each as `name: level`.
    pub fn missing_permissions(&self) -> Vec<String> {
        let level = |name: &str| match name {
            // GitHub's description has a second name for it.
            "emails" => self.permissions.get(name).or(self.permissions.get("email_addresses")),
            _ => self.permissions.get(name),
        };
        let lacks = |(name, needed): &(&str, &str)| {
            level(name).is_none_or(|granted| granted == "read" && *needed == "write")
        };
        PERMISSIONS
            .into_iter()
            .filter(lacks)
            .map(|(name, level)| format!("{name}: {level}"))
            .collect()
    }

    /// Whether the App has asked for a permission that this account has yet to agree to.
    pub fn is_ahead_of(&self, installation: &Installation) -> bool {
        let applies = |name: &&str| match *name {
            "emails" => false,
            "members" => installation.account_kind == AccountKind::Organization,
            _ => true,
        };
        let mut names = PERMISSIONS.into_iter().map(|(name, _)| name).filter(applies);
        names.any(|name| self.permissions.get(name) != installation.permissions.get(name))
    }

    pub fn missing_events(&self) -> Vec<&'static str> {
        EVENTS
            .into_iter()
            .filter(|needed| self.events.iter().all(|event| event != needed))
            .collect()
    }
}

/// An App that belongs to an enterprise has an owner with no login.
fn login_if_any<'de, D: serde::Deserializer<'de>>(owner: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    struct Owner {
        login: Option<String>,
    }
    Ok(Option::<Owner>::deserialize(owner)?.and_then(|owner| owner.login))
}
