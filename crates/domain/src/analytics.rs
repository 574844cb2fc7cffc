//! The figures that say how useful reviews have been, for saved results and the console alike.
//!
//! Invariant: a share of nothing is unknown, and never 0.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Add;

use serde::Serialize;
use strum::VariantArray;

use crate::words::{percent, seconds};
use crate::{ReviewResult, Reviewer, Usd};

/// How far a share must fall, and by what part a cost or a time must rise, to be a regression.
const SHARE_TOLERANCE: f64 = 0.05;
const AMOUNT_TOLERANCE: f64 = 0.2;

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Grouping {
    #[default]
    Model,
    Strategy,
    Lens,
    Repository,
}

/// What a review or a finding can be grouped by.
#[derive(Default)]
pub struct Facets {
    pub repository: Option<String>,
    pub strategy: Option<String>,
    pub models: Vec<String>,
    pub lenses: Vec<String>,
}

impl Facets {
    /// `reviewers` are the result's own, or those who found one of its findings.
    pub fn new(result: &ReviewResult, reviewers: &[Reviewer]) -> Self {
        let each_once = |name: fn(&Reviewer) -> String| {
            Vec::from_iter(reviewers.iter().map(name).collect::<BTreeSet<_>>())
        };
        Self {
            repository: result.repository.clone(),
            strategy: result.strategy.map(|strategy| strategy.to_string()),
            models: each_once(|reviewer| reviewer.model.clone()),
            lenses: each_once(|reviewer| reviewer.lens.to_string()),
        }
    }

    /// The groups that it counts in.
    pub fn names(&self, by: Grouping) -> Vec<String> {
        let names = match by {
            Grouping::Model => &self.models,
            Grouping::Lens => &self.lenses,
            Grouping::Strategy => self.strategy.as_slice(),
            Grouping::Repository => self.repository.as_slice(),
        };
        if names.is_empty() { vec!["unknown".to_owned()] } else { names.to_vec() }
    }
}

/// By the name of each model, strategy, lens or repository.
pub type Groups = BTreeMap<String, Totals>;

/// A review counts whole in each group that took part in it, and a finding in each that found it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    pub reviews: u64,
    pub total_ms: u64,
    /// The reviews whose price is known, and what they cost.
    pub priced: u64,
    pub cost_usd: Usd,
    pub findings: u64,
    pub inline: u64,
    pub accepted: u64,
    pub partial: u64,
    pub rejected: u64,
    /// The findings that were given points, and the sum of those.
    pub scored: u64,
    pub points: u64,
    /// The findings of pull requests that were merged, and those of them that were fixed first.
    pub merged: u64,
    pub fixed_before_merge: u64,
}

impl Add for Totals {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self {
            reviews: self.reviews + more.reviews,
            total_ms: self.total_ms + more.total_ms,
            priced: self.priced + more.priced,
            cost_usd: self.cost_usd + more.cost_usd,
            findings: self.findings + more.findings,
            inline: self.inline + more.inline,
            accepted: self.accepted + more.accepted,
            partial: self.partial + more.partial,
            rejected: self.rejected + more.rejected,
            scored: self.scored + more.scored,
            points: self.points + more.points,
            merged: self.merged + more.merged,
            fixed_before_merge: self.fixed_before_merge + more.fixed_before_merge,
        }
    }
}

impl Totals {
    /// The findings that a person has judged.
    pub fn rated(&self) -> u64 {
        self.accepted + self.partial + self.rejected
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    Acceptance,
    FalsePositives,
    Points,
    Inline,
    CostUsd,
    LatencyMs,
    FixedBeforeMerge,
    CostPerFixUsd,
}

impl Figure {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn label(self) -> &'static str {
        match self {
            Self::Acceptance => "Accepted",
            Self::FalsePositives => "False positives",
            Self::Points => "Points",
            Self::Inline => "Inline",
            Self::CostUsd => "Cost a review",
            Self::LatencyMs => "Time a review",
            Self::FixedBeforeMerge => "Fixed before merge",
            Self::CostPerFixUsd => "Cost a fixed finding",
        }
    }

    /// Whether it needs to know what became of a pull request, which a saved result does not.
    pub fn needs_merges(self) -> bool {
        matches!(self, Self::FixedBeforeMerge | Self::CostPerFixUsd)
    }

    /// A finding that was right in part counts as half accepted.
    pub fn of(self, totals: &Totals) -> Option<f64> {
        let rated = totals.rated();
        let (part, whole) = match self {
            Self::Acceptance => (totals.accepted as f64 + totals.partial as f64 / 2.0, rated),
            Self::FalsePositives => (totals.rejected as f64, rated),
            Self::Points => (totals.points as f64, totals.scored),
            Self::Inline => (totals.inline as f64, totals.findings),
            Self::CostUsd => (totals.cost_usd.into(), totals.priced),
            Self::LatencyMs => (totals.total_ms as f64, totals.reviews),
            Self::FixedBeforeMerge => (totals.fixed_before_merge as f64, totals.merged),
            Self::CostPerFixUsd if totals.priced < totals.reviews => return None,
            Self::CostPerFixUsd => (totals.cost_usd.into(), totals.fixed_before_merge),
        };
        (whole > 0).then(|| part / whole as f64)
    }

    pub fn text(self, totals: &Totals) -> String {
        match (self, self.of(totals)) {
            (Self::Points, Some(points)) => format!("{points:.1}"),
            (Self::LatencyMs, ms) => seconds(ms.map(|ms| ms as u64)),
            (Self::CostUsd | Self::CostPerFixUsd, Some(dollars)) => {
                Usd::from_micros((dollars * 1e6).round() as u64).to_string()
            }
            (_, share) => percent(share),
        }
    }

    pub fn has_regressed(self, baseline: &Totals, current: &Totals) -> bool {
        let Some((before, now)) = self.of(baseline).zip(self.of(current)) else { return false };
        match self {
            Self::Acceptance | Self::Inline | Self::FixedBeforeMerge => {
                before - now > SHARE_TOLERANCE
            }
            Self::FalsePositives => now - before > SHARE_TOLERANCE,
            Self::Points => (before - now) / 5.0 > SHARE_TOLERANCE,
            Self::CostUsd | Self::CostPerFixUsd => now > before * (1.0 + AMOUNT_TOLERANCE),
            // Less than a second is lost in a model's own spread.
            Self::LatencyMs => now > (before * (1.0 + AMOUNT_TOLERANCE)).max(before + 1000.0),
        }
    }
}
