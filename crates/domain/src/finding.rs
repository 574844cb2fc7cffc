//! A defect that a reviewer reported and that we found in the code.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use crate::settings::Lens;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub id: FindingId,
    pub path: String,
    /// The first quoted line, counted from 1 on `side`.
    pub line: u32,
    pub end_line: u32,
    pub side: Side,
    /// Where an inline comment may stand. `None` when the quoted code is outside the diff.
    pub anchor: Option<Anchor>,
    pub severity: Severity,
    pub category: Category,
    pub confidence: f64,
    pub title: String,
    /// The quoted lines, as the file has them.
    pub evidence: String,
    pub impact: String,
    pub fix: String,
    /// Text that replaces exactly the anchored lines.
    pub suggestion: Option<String>,
    /// The tier that its reviewer gave the change on its account. It counts while this is open.
    #[serde(default)]
    pub grade: Option<crate::verdict::Tier>,
    /// Whether the verifier confirmed it.
    pub verified: bool,
    /// Each reviewer that reported it, once.
    #[serde(default)]
    pub found_by: Vec<Reviewer>,
}

/// A model, and what it was asked to look for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct Reviewer {
    pub lens: Lens,
    pub model: String,
}

impl fmt::Display for Reviewer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.lens, self.model)
    }
}

/// Which version of a file a line number counts in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// The merge base: removed code.
    Old,
    /// The head.
    New,
}

/// Lines that all lie in one hunk, inclusive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Anchor {
    pub start: u32,
    pub end: u32,
}

/// The short name that people type in `/review dismiss`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(transparent)]
pub struct FindingId(String);

impl FindingId {
    const LENGTH: usize = 8;

    /// Derived from the code and never from the wording, which differs on every run.
    /// `occurrence` tells equal quotes in one file apart.
    pub fn new(path: &str, evidence: &str, category: Category, occurrence: u32) -> Self {
        let mut hash = Sha256::new();
        hash.update(format!("{path}\0{}\0{occurrence}\0", category.family()));
        evidence.split_whitespace().for_each(|word| hash.update(word));
        Self(hex::encode(&hash.finalize()[..Self::LENGTH / 2]))
    }

    /// Reads an id as people paste it: in any letter case, with or without backticks.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim_matches(['`', ':', ',']);
        (text.len() == Self::LENGTH && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| Self(text.to_ascii_lowercase()))
    }
}

impl fmt::Display for FindingId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    ToSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Severity {
    Info,
    #[serde(alias = "warning")]
    #[strum(to_string = "minor", serialize = "warning")]
    Minor,
    #[serde(alias = "error")]
    #[strum(to_string = "major", serialize = "error")]
    Major,
    Critical,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    ToSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Category {
    Bug,
    Security,
    Concurrency,
    ErrorHandling,
    Performance,
    Testing,
    Documentation,
    Maintainability,
}

impl Category {
    /// Models file one defect under any of the bug-like categories, so those count as one.
    pub fn family(self) -> Self {
        match self {
            Self::Security | Self::Concurrency | Self::ErrorHandling => Self::Bug,
            other => other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_ignores_spacing_and_the_kind_of_bug() {
        let id = FindingId::new("a.rs", "let x = 1;", Category::Bug, 0);
        assert_eq!(id, FindingId::new("a.rs", "\tlet x=1;\r\n", Category::Security, 0));
        assert_ne!(id, FindingId::new("a.rs", "let x = 1;", Category::Performance, 0));
        assert_ne!(id, FindingId::new("a.rs", "let x = 1;", Category::Bug, 1));
        assert_ne!(id, FindingId::new("b.rs", "let x = 1;", Category::Bug, 0));
    }

    #[test]
    fn an_id_is_read_as_people_paste_it() {
        let id = FindingId::new("a.rs", "x", Category::Bug, 0);
        assert_eq!(FindingId::parse(&format!("`{id}`").to_uppercase()), Some(id));
        assert_eq!(FindingId::parse("because"), None);
    }
}
