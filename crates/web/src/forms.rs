//! Reading what a browser sends, and sending a form back with its errors and its input.
//!
//! Postgres refuses a NUL in text, so one is refused here, before it can become a server error.

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use chrono::{Datelike, NaiveDate};
use serde::de::DeserializeOwned;

use crate::WebError;

/// A posted form.
pub struct Form<T>(pub T);

/// The query string.
pub struct Query<T>(pub T);

/// The path's parameters, by name. One that does not parse names nothing, so it is a 404.
pub struct Path<T>(pub T);

/// What is wrong with a form. The macros in `components/form.html` put each beside its field.
#[derive(Debug, Default)]
pub struct Errors {
    fields: Vec<(&'static str, String)>,
    /// For what concerns no one field.
    pub general: Option<String>,
}

impl Errors {
    pub fn with(mut self, field: &'static str, message: impl Into<String>) -> Self {
        self.fields.push((field, message.into()));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty() && self.general.is_none()
    }

    pub fn of(&self, field: &str) -> Option<&str> {
        self.fields.iter().find(|(name, _)| *name == field).map(|(_, message)| message.as_str())
    }
}

/// An error that a person cannot fix in the form goes on as a [`WebError`].
impl TryFrom<accounts::Error> for Errors {
    type Error = WebError;

    fn try_from(error: accounts::Error) -> Result<Self, WebError> {
        match error {
            accounts::Error::Invalid { field, message } => Ok(Self::default().with(field, message)),
            accounts::Error::Refused(message) => {
                Ok(Self { general: Some(message), ..Self::default() })
            }
            error => Err(error.into()),
        }
    }
}

impl TryFrom<integrations::Error> for Errors {
    type Error = WebError;

    fn try_from(error: integrations::Error) -> Result<Self, WebError> {
        match error {
            integrations::Error::Invalid { field, message } => {
                Ok(Self::default().with(field, message))
            }
            integrations::Error::Store(error) => Err(error.into()),
            error => Ok(Self { general: Some(error.to_string()), ..Self::default() }),
        }
    }
}

/// The first day of a month that is written as `2027-01`.
pub fn month(text: &str) -> Option<NaiveDate> {
    let first = NaiveDate::parse_from_str(&format!("{}-01", text.trim()), "%F").ok();
    first.filter(|first| (2000..=9999).contains(&first.year()))
}

/// The form's page again, with its errors.
pub fn rejected(page: impl IntoResponse) -> Response {
    (StatusCode::UNPROCESSABLE_ENTITY, page).into_response()
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Form<T> {
    type Rejection = StatusCode;

    async fn from_request(request: Request, state: &S) -> Result<Self, StatusCode> {
        let body = Bytes::from_request(request, state).await.map_err(|error| error.status())?;
        decode(&body).map(Self)
    }
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = StatusCode;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, StatusCode> {
        decode(parts.uri.query().unwrap_or_default().as_bytes()).map(Self)
    }
}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = WebError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, WebError> {
        match axum::extract::Path::from_request_parts(parts, state).await {
            Ok(path) if !has_nul(parts.uri.path().as_bytes()) => Ok(Self(path.0)),
            _ => Err(WebError::NotFound),
        }
    }
}

fn decode<T: DeserializeOwned>(encoded: &[u8]) -> Result<T, StatusCode> {
    let value = serde_urlencoded::from_bytes(encoded).ok().filter(|_| !has_nul(encoded));
    value.ok_or(StatusCode::BAD_REQUEST)
}

fn has_nul(encoded: &[u8]) -> bool {
    encoded.contains(&0) || encoded.windows(3).any(|window| window == b"%00")
}
