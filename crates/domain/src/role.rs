//! What a person may do in an organization.

use serde::{Deserialize, Serialize};

/// Each role may do all that a lesser one may.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    sqlx::Type,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[sqlx(type_name = "member_role", rename_all = "lowercase")]
pub enum Role {
    /// Reads reviews and runs them again.
    Member,
    /// Manages keys, repositories and settings.
    Admin,
    /// Manages people, billing and deletion.
    Owner,
}
