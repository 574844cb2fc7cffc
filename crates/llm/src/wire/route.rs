//! Where each provider is called, and with which headers.

use domain::Failure;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::Url;

use super::{Fault, fetch_json};
use crate::kind::Format;
use crate::model::Model;
use crate::vertex::ServiceAccount;
use crate::{Kind, Provider};

const ANTHROPIC_VERSION: &str = "2026-10-21";

pub(super) fn generation_url(model: &Model) -> Result<Url, Failure> {
    let Model { provider, id, .. } = model;
    match (provider.kind, model.format) {
        (Kind::Vertex, Format::Messages) => vertex_url(model, "anthropic", "rawPredict"),
        (Kind::Vertex, _) => vertex_url(model, "google", "generateContent"),
        // Azure's portal shows the resource's address with no path.
        (Kind::Azure, _) => provider.url(&[azure_prefix(provider), &["responses"]].concat()),
        (_, Format::Chat) => provider.url(&["chat", "completions"]),
        (_, Format::Responses) => provider.url(&["responses"]),
        (_, Format::Messages) => provider.url(&["messages"]),
        (_, Format::Gemini) => provider.url(&["models", &format!("{id}:generateContent")]),
        (_, Format::Converse) => provider.url(&["model", id, "converse"]),
    }
}

/// A `base_url` names the project and location. Without one they are the key's, and `global`.
fn vertex_url(
    Model { provider, id, .. }: &Model,
    publisher: &str,
    verb: &str,
) -> Result<Url, Failure> {
    let project = ServiceAccount::of(provider)?.project_id;
    let place = ["projects", &project, "locations", "global"];
    let place = if provider.base_url.is_some() { &[][..] } else { &place };
    provider.url(&[place, &["publishers", publisher, "models", &format!("{id}:{verb}")]].concat())
}

fn azure_prefix(provider: &Provider) -> &'static [&'static str] {
    let bare = provider.base_url.as_ref().is_some_and(|url| url.path() == "/");
    if provider.kind == Kind::Azure && bare { &["openai", "v1"] } else { &[] }
}

pub(super) fn headers(
    provider: &Provider,
    credential: Option<&SecretString>,
) -> Vec<(String, String)> {
    let key = credential.map(|key| match provider.kind.row().key_header {
        Some(name) => (name, key.expose_secret().to_owned()),
        None => ("authorization", format!("Bearer {}", key.expose_secret())),
    });
    let version = ("anthropic-version", ANTHROPIC_VERSION.to_owned());
    let version = (provider.kind == Kind::Anthropic).then_some(version);
    key.into_iter().chain(version).map(|(name, value)| (name.to_owned(), value)).collect()
}

/// genai's own listing reads without a limit, and knows neither Azure's header nor paging.
pub(crate) async fn list(
    http: &reqwest::Client,
    provider: &Provider,
    credential: Option<&SecretString>,
) -> Result<Vec<String>, Fault> {
    let request = http.get(provider.url(&[azure_prefix(provider), &["models"]].concat())?);
    let request = match provider.kind {
        Kind::Anthropic => request.query(&[("limit", 1000)]),
        Kind::Gemini => request.query(&[("pageSize", 1000)]),
        _ => request,
    };
    let headers = headers(provider, credential).into_iter();
    let request = headers.fold(request, |request, (name, value)| request.header(name, value));
    let listing: Value = fetch_json(request, provider).await?;
    let models =
        [&listing["data"], &listing["models"], &listing].into_iter().find_map(Value::as_array);
    let id = |model: &Value| {
        let id = model["id"].as_str().or(model["name"].as_str())?;
        Some(id.strip_prefix("models/").unwrap_or(id).to_owned())
    };
    Ok(models.into_iter().flatten().filter_map(id).collect())
}
