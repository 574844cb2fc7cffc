//! Reads what a program sends. A refusal names the field, and a misspelt field is refused too.

use std::ops::Deref;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

use super::error::{ApiError, Result};

pub struct Query<T>(pub T);

/// One that does not parse names nothing, so it is a 404.
pub struct Path<T>(pub T);

/// A JSON object, whatever the request calls its type.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        read("query", serde_urlencoded::Deserializer::new(pairs)).map(Self)
    }
}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let path = crate::forms::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|_| ApiError::not_found("id"))
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let bytes = Bytes::from_request(request, state).await.map_err(|error| {
            ApiError::new(error.status(), "The body could not be read. It can be at most 1 MiB.")
        })?;
        // Read straight from text, a struct would also take an array.
        let mut object: Map<String, Value> = serde_json::from_slice(&bytes).map_err(|error| {
            ApiError::new(
                StatusCode::BAD_REQUEST,
                format!("The body is not a JSON object: {error}."),
            )
        })?;
        object.values_mut().for_each(make_integer_if_whole);
        read("body", Value::Object(object)).map(Self)
    }
}

/// To JSON Schema `4.0` is an integer, and some languages write one so. To serde it is not.
fn make_integer_if_whole(value: &mut Value) {
    if let Some(whole) = value.as_f64().filter(|number| value.is_f64() && number.fract() == 0.0) {
        *value = (whole as i64).into();
    }
}

fn read<'a, T: Deserialize<'a>>(part: &str, input: impl Deserializer<'a>) -> Result<T> {
    serde_path_to_error::deserialize(input).map_err(|error| {
        ApiError::new(StatusCode::BAD_REQUEST, format!("The {part} is not valid: {error}."))
    })
}

/// At most `MOST` characters, and no NUL, which Postgres refuses.
#[derive(Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Text<const MOST: usize>(pub String);

/// From 1 to `MOST`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "i64")]
pub struct Count<const MOST: u32>(pub u32);

pub type Name = Text<200>;
pub type Number = Count<{ i32::MAX as u32 }>;

impl<const MOST: usize> TryFrom<String> for Text<MOST> {
    type Error = String;

    fn try_from(text: String) -> std::result::Result<Self, String> {
        let fits = text.chars().count() <= MOST && !text.contains('\0');
        fits.then_some(Self(text))
            .ok_or_else(|| format!("expected at most {MOST} characters, and no NUL"))
    }
}

impl<const MOST: usize> Deref for Text<MOST> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<const MOST: u32> TryFrom<i64> for Count<MOST> {
    type Error = String;

    fn try_from(number: i64) -> std::result::Result<Self, String> {
        let count = u32::try_from(number).ok().filter(|count| (1..=MOST).contains(count));
        count.map(Self).ok_or_else(|| format!("expected 1 to {MOST}, not {number}"))
    }
}

impl<const MOST: usize> ToSchema for Text<MOST> {}

impl<const MOST: usize> PartialSchema for Text<MOST> {
    fn schema() -> RefOr<Schema> {
        let text = ObjectBuilder::new().schema_type(Type::String);
        text.max_length(Some(MOST)).pattern(Some(r"^[^\x00]*$")).into()
    }
}

impl<const MOST: u32> ToSchema for Count<MOST> {}

impl<const MOST: u32> PartialSchema for Count<MOST> {
    fn schema() -> RefOr<Schema> {
        ObjectBuilder::new().schema_type(Type::Integer).minimum(Some(1)).maximum(Some(MOST)).into()
    }
}
