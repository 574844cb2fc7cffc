//! Creating the App from a manifest.

use axum::response::Response;
use chrono::TimeDelta;
use http::StatusCode;

use super::page::{self, Button};
use crate::github::FakeGithub;
use crate::github::api::call::Call;
use crate::github::registration::Manifest;
use crate::github::state::State;

pub fn answer(state: &mut State, call: &Call, organization: Option<&str>) -> Response {
    let text = call.field("manifest").unwrap_or_default();
    let manifest = match Manifest::parse(&text) {
        Ok(manifest) => manifest,
        Err(problem) => return page::refuse(StatusCode::UNPROCESSABLE_ENTITY, &problem),
    };
    let owner = organization.unwrap_or(FakeGithub::MEMBER);
    if call.field("create").is_none() {
        let mut lines = vec![format!("{} at {} asks for:", manifest.name, manifest.url)];
        lines.extend(
            manifest.default_permissions.iter().map(|(name, level)| format!("{name}: {level:?}")),
        );
        let label = format!("Create GitHub App for {owner}");
        let create = Button { label, fields: vec![("manifest", text), ("create", "yes".into())] };
        return page::ask(call, "Create a GitHub App", &lines, &[create]);
    }
    let back = manifest.redirect_url.clone();
    *call.site.registration.lock() = manifest.register(owner);
    let code = state.grants.manifests.issue((), call.site.now() + TimeDelta::hours(1));
    page::send_back(call, back, &[("code", &code)])
}
