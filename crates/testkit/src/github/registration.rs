//! The App's settings: those of an App made by hand, until a manifest replaces them.

use std::collections::BTreeMap;

use serde::Deserialize;
use url::{Host, Url};
use uuid::Uuid;

use super::state::{Level, Permissions};

/// Each event that can be subscribed to, and the permission that this takes.
const EVENTS: [(&str, &str); 9] = [
    ("check_run", "checks"),
    ("check_suite", "checks"),
    ("installation_target", "metadata"),
    ("issue_comment", "issues"),
    ("merge_group", "merge_queues"),
    ("pull_request", "pull_requests"),
    ("pull_request_review_comment", "pull_requests"),
    ("pull_request_review_thread", "pull_requests"),
    ("repository", "metadata"),
];
const READ: [&str; 6] = ["contents", "emails", "issues", "members", "merge_queues", "metadata"];
const WRITE: [&str; 2] = ["checks", "pull_requests"];

#[derive(Clone)]
pub struct Registration {
    pub owner: String,
    pub public: bool,
    pub client_secret: String,
    pub callback_urls: Vec<Url>,
    pub setup_url: Option<Url>,
    /// With none, no webhook is queued.
    pub hook_url: Option<Url>,
    pub webhook_secret: String,
    pub permissions: Permissions,
    pub events: Vec<String>,
}

impl Default for Registration {
    fn default() -> Self {
        let read = READ.map(|name| (name.into(), Level::Read));
        let write = WRITE.map(|name| (name.into(), Level::Write));
        Self {
            owner: "acme".into(),
            public: true,
            client_secret: Uuid::new_v4().simple().to_string(),
            callback_urls: Vec::new(),
            setup_url: None,
            hook_url: "https://plumbline.example/webhooks/github".parse().ok(),
            webhook_secret: Uuid::new_v4().simple().to_string(),
            permissions: Permissions(read.into_iter().chain(write).collect()),
            events: EVENTS.map(|(event, _)| event.into()).into(),
        }
    }
}

impl Registration {
    /// An address is a person's to give, and no part of an installation.
    pub(super) fn of_installations(&self) -> Permissions {
        let mut permissions = self.permissions.clone();
        permissions.0.remove("emails");
        permissions
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub name: String,
    pub url: Url,
    pub redirect_url: Url,
    #[serde(default)]
    public: bool,
    #[serde(default)]
    callback_urls: Vec<Url>,
    setup_url: Option<Url>,
    #[serde(rename = "setup_on_update")]
    _setup_on_update: Option<bool>,
    hook_attributes: Option<Hook>,
    #[serde(default)]
    pub default_permissions: BTreeMap<String, Level>,
    #[serde(default)]
    default_events: Vec<String>,
}

#[derive(Deserialize)]
struct Hook {
    url: Url,
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self, String> {
        let manifest: Self = serde_json::from_str(text).map_err(|error| error.to_string())?;
        manifest.problem().map_or(Ok(manifest), |problem| Err(problem.into()))
    }

    pub fn register(self, owner: &str) -> Registration {
        Registration {
            owner: owner.to_owned(),
            public: self.public,
            callback_urls: self.callback_urls,
            setup_url: self.setup_url,
            hook_url: self.hook_attributes.map(|hook| hook.url),
            permissions: Permissions(self.default_permissions),
            events: self.default_events,
            ..Registration::default()
        }
    }

    fn problem(&self) -> Option<&'static str> {
        let is_known = |name: &String| READ.contains(&&**name) || WRITE.contains(&&**name);
        let is_allowed = |event: &String| {
            EVENTS
                .iter()
                .any(|(name, needs)| name == event && self.default_permissions.contains_key(*needs))
        };
        let hook = self.hook_attributes.as_ref().map(|hook| hook.url.host());
        Some(match hook {
            _ if self.name.chars().count() > 34 => "Name cannot be longer than 34 characters",
            _ if !self.default_permissions.keys().all(is_known) => "Unknown permission",
            _ if !self.default_events.iter().all(is_allowed) => {
                "Default events are not supported by permissions"
            }
            None if !self.default_events.is_empty() => "Hook url cannot be blank",
            Some(host) if host.as_ref().is_none_or(is_local) => {
                "Hook url is not reachable over the public Internet"
            }
            _ => return None,
        })
    }
}

fn is_local(host: &Host<&str>) -> bool {
    match host {
        Host::Domain(name) => *name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    }
}
