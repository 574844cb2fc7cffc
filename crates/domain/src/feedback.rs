//! What a person thought of a finding.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Feedback {
    pub verdict: Verdict,
    /// How much the finding was worth.
    pub points: Option<Points>,
    pub by: String,
    pub at: DateTime<Utc>,
    pub note: String,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    sqlx::Type,
    ToSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[sqlx(type_name = "feedback_verdict", rename_all = "lowercase")]
pub enum Verdict {
    Accepted,
    /// Right in part.
    Partial,
    Rejected,
    #[default]
    Unreviewed,
}

/// From 0 to 5.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "i64", into = "u8")]
pub struct Points(u8);

#[derive(Debug, thiserror::Error)]
#[error("expected 0 to 5 points, not {0}")]
pub struct NotPoints(i64);

impl TryFrom<i64> for Points {
    type Error = NotPoints;

    fn try_from(points: i64) -> Result<Self, NotPoints> {
        u8::try_from(points).ok().filter(|points| *points <= 5).map(Self).ok_or(NotPoints(points))
    }
}

impl ToSchema for Points {}

impl PartialSchema for Points {
    fn schema() -> RefOr<Schema> {
        ObjectBuilder::new().schema_type(Type::Integer).minimum(Some(0)).maximum(Some(5)).into()
    }
}

impl From<Points> for u8 {
    fn from(points: Points) -> Self {
        points.0
    }
}
