//! From an outcome and the open findings to the check's conclusion and the tier.
//!
//! A required check passes on `neutral`, so anything an author can bring about
//! must conclude as something else.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::settings::{FailAt, OnSkip};
use crate::{Finding, Outcome, ReviewSettings, Severity, SkipKind};

/// A check's conclusion. Of two, the greater is the worse.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, sqlx::Type, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "conclusion", rename_all = "snake_case")]
pub enum Conclusion {
    Success,
    Neutral,
    Cancelled,
    ActionRequired,
    Failure,
}

impl Conclusion {
    pub fn blocks(self) -> bool {
        self > Self::Neutral
    }
}

/// The settings that decide a conclusion. They are saved with an outcome, so that a later
/// dismissal or waiver is judged by the same rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gate {
    pub fail_at: FailAt,
    pub on_skip: OnSkip,
}

impl From<&ReviewSettings> for Gate {
    fn from(settings: &ReviewSettings) -> Self {
        Self { fail_at: settings.fail_at, on_skip: settings.on_skip }
    }
}

impl Gate {
    pub fn is_blocking(self, finding: &Finding) -> bool {
        self.fail_at.severity().is_some_and(|least| finding.severity >= least)
    }

    /// A waiver excuses code that went unread, never an open finding.
    pub fn conclude<'a>(
        self,
        outcome: &Outcome,
        open: impl IntoIterator<Item = &'a Finding>,
        waived: bool,
    ) -> Conclusion {
        let strict = match outcome {
            Outcome::Superseded => return Conclusion::Cancelled,
            _ if open.into_iter().any(|finding| self.is_blocking(finding)) => {
                return Conclusion::Failure;
            }
            Outcome::Complete => return Conclusion::Success,
            Outcome::Failed(_) => Conclusion::Failure,
            Outcome::Partial(_) => Conclusion::ActionRequired,
            Outcome::Skipped(skip) if self.blocks_on(skip.reason) => Conclusion::ActionRequired,
            Outcome::Skipped(_) => Conclusion::Neutral,
        };
        if waived || self.fail_at == FailAt::Never { Conclusion::Neutral } else { strict }
    }

    fn blocks_on(self, skip: SkipKind) -> bool {
        use SkipKind::*;
        match skip {
            Disabled | Draft | DenylistedAuthor | Label | BaseBranch | AllPathsExcluded
            | NoChanges | DryRun => false,
            BudgetExhausted | NoSubscription | NotSetUp => self.on_skip == OnSkip::Block,
            Fork | SizeCap | Paused | TooManyRuns => self.on_skip != OnSkip::Neutral,
        }
    }
}

/// Of two, the greater is the worse.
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
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    ToSchema,
)]
#[strum(ascii_case_insensitive)]
pub enum Tier {
    S,
    A,
    B,
    C,
    D,
    F,
}

impl Tier {
    const LABEL: &str = "plumbline: tier ";

    /// Severity sets the best that it can be, and a reviewer's grade can only make it worse.
    pub fn of<'a>(outcome: &Outcome, open: impl IntoIterator<Item = &'a Finding>) -> Option<Self> {
        let tiers = open.into_iter().filter_map(|finding| {
            let best = match finding.severity {
                Severity::Info => return None,
                Severity::Minor => Self::A,
                Severity::Major => Self::B,
                Severity::Critical => Self::D,
            };
            finding.grade.max(Some(best))
        });
        (*outcome == Outcome::Complete).then(|| tiers.max().unwrap_or(Self::S))
    }

    pub fn label(self) -> String {
        format!("{}{self}", Self::LABEL)
    }

    pub fn of_label(label: &str) -> Option<Self> {
        label.to_lowercase().strip_prefix(Self::LABEL)?.parse().ok()
    }
}
