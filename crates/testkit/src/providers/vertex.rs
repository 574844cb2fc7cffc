//! Vertex's addresses, and Google's trade of a signed claim for a token.

use std::collections::HashMap;

use axum::http::{HeaderMap, StatusCode};
use axum::{Form, Json};
use jsonwebtoken::{Algorithm, Validation};
use serde_json::{Value, json};
use url::Url;

use crate::github::key::APP_KEY;

pub const PLACE: &str = "/v1/projects/shop/locations/global";
pub const TOKEN: &str = "minted-token";
const ACCOUNT: &str = "reviewer@shop.example";

pub fn models(publisher: &str) -> String {
    format!("{PLACE}/publishers/{publisher}/models/")
}

pub fn key_file(origin: &Url) -> String {
    let file = json!({
        "type": "service_account", "project_id": "shop", "client_email": ACCOUNT,
        "private_key": APP_KEY.pem, "token_uri": format!("{origin}token"),
    });
    file.to_string()
}

pub async fn grant(
    headers: HeaderMap,
    Form(form): Form<HashMap<String, String>>,
) -> (StatusCode, Json<Value>) {
    let mut rules = Validation::new(Algorithm::RS256);
    rules.set_issuer(&[ACCOUNT]);
    rules.set_audience(&[format!("http://{}/token", headers["host"].to_str().unwrap_or_default())]);
    let scoped = jsonwebtoken::decode::<Value>(&form["assertion"], &APP_KEY.public, &rules)
        .is_ok_and(|token| {
            token.claims["scope"] == "https://www.googleapis.com/auth/cloud-platform"
        });
    if scoped && form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer" {
        (StatusCode::OK, Json(json!({ "access_token": TOKEN, "expires_in": 3599 })))
    } else {
        (StatusCode::BAD_REQUEST, Json(json!({ "error": "invalid_grant" })))
    }
}
