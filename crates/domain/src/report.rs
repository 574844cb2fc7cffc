//! An attempt on a pull request: what it was for, why it ran, and what is to be published.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::stance::Stance;
use crate::verdict::{Conclusion, Gate, Tier};
use crate::{FindingId, Ledger, Outcome, ReviewResult, ReviewSettings, Sha};

/// A result with all that publishing needs. It is saved before anything is posted, so posting
/// can be tried again, by another worker too, without paying again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub result: ReviewResult,
    /// The findings that this attempt is the first to show.
    pub new: Vec<FindingId>,
    pub gate: Gate,
    pub stance: Stance,
    pub max_comments: u32,
    pub show_cost: bool,
    pub waiver: Option<Waiver>,
    /// The console's page for mending what stood in the way: a subscription, or else a key.
    pub remedy_page: Option<String>,
}

impl Report {
    pub fn new(result: ReviewResult, ledger: &Ledger, settings: &ReviewSettings) -> Self {
        Self {
            result,
            new: ledger.unposted().map(|finding| finding.id.clone()).collect(),
            gate: settings.into(),
            stance: settings.into(),
            max_comments: settings.max_comments,
            show_cost: settings.show_cost,
            waiver: None,
            remedy_page: None,
        }
    }

    /// For an attempt that read nothing. Earlier findings stay open.
    pub fn unread(
        outcome: Outcome,
        head: &Sha,
        ledger: &Ledger,
        settings: &ReviewSettings,
    ) -> Self {
        let mut result = ReviewResult::new(outcome, Some(head.clone()));
        result.findings = ledger.open().cloned().collect();
        Self::new(result, ledger, settings)
    }

    /// What was found and spent stays on record, though it is never published.
    pub fn end_as(&mut self, outcome: Outcome) {
        self.result.outcome = outcome;
        self.result.tier = None;
    }

    /// Taken from the ledger and not from the result, because findings are dismissed later.
    pub fn conclusion(&self, ledger: &Ledger) -> Conclusion {
        self.gate.conclude(&self.result.outcome, ledger.open(), self.waiver.is_some())
    }

    /// Likewise.
    pub fn tier(&self, ledger: &Ledger) -> Option<Tier> {
        Tier::of(&self.result.outcome, ledger.open())
    }
}

/// A person's decision to merge code that went unread.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiver {
    pub by: String,
    pub reason: String,
}

/// The one head and base branch that an attempt belongs to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub head: Sha,
    pub base_ref: String,
}

/// Another open pull request with the same head.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sibling {
    pub number: u64,
    /// `None` while it is being reviewed.
    pub conclusion: Option<Conclusion>,
}

/// Why an attempt runs. A greater one overrides more reasons to skip.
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
    sqlx::Type,
    ToSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[sqlx(type_name = "review_trigger", rename_all = "lowercase")]
pub enum Trigger {
    /// A new head or base, unasked.
    Automatic,
    /// A button. It overrides the skips that the team chose.
    Rerun,
    /// A writer's `/review`. It also lifts the size cap, and may cover a fork.
    Command,
}
