//! The files in `static/`, built into the binary.
//!
//! A page names each with a hash of its content, so a browser keeps it until it changes.

use axum::extract::{Path, RawQuery};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::{Router, routing};
use rust_embed::{Embed, EmbeddedFile};

use crate::Console;

#[derive(Embed)]
#[folder = "../../static"]
struct Files;

pub fn url(name: &str) -> String {
    format!("/static/{name}?{}", Files::get(name).as_ref().map(version).unwrap_or_default())
}

pub fn router() -> Router<Console> {
    Router::new().route("/static/{name}", routing::get(serve))
}

async fn serve(Path(name): Path<String>, RawQuery(asked): RawQuery) -> Response {
    let Some(file) = Files::get(&name) else { return StatusCode::NOT_FOUND.into_response() };
    // During an upgrade, an old replica may be asked for the new version.
    let is_asked_version = asked == Some(version(&file));
    let caching = if is_asked_version { "public, max-age=31536000, immutable" } else { "no-cache" };
    ([(CONTENT_TYPE, file.metadata.mimetype()), (CACHE_CONTROL, caching)], file.data)
        .into_response()
}

fn version(file: &EmbeddedFile) -> String {
    hex::encode(&file.metadata.sha256_hash()[..6])
}
