//! How an attempt ended.
//!
//! Invariant: only `Complete` may be told as "no findings".

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, ToSchema)]
#[serde(tag = "outcome", rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    /// Something was reviewable, and all of it was read.
    Complete,
    /// Some of it was not read. The failure is the first thing that stood in the way.
    Partial(Failure),
    Skipped(Skip),
    Failed(Failure),
    /// The head or base moved, or the pull request closed.
    Superseded,
}

impl Outcome {
    pub fn name(&self) -> &'static str {
        self.into()
    }

    /// Whether what stood in the way may pass by itself, so that another try is worth making.
    pub fn may_pass(&self) -> bool {
        let (Self::Partial(failure) | Self::Failed(failure)) = self else { return false };
        matches!(failure.reason, FailureKind::Git | FailureKind::ProviderDown)
    }

    pub fn is_skipped_for(&self, reason: SkipKind) -> bool {
        matches!(self, Self::Skipped(skip) if skip.reason == reason)
    }

    /// A stable word for programs, such as `fork` or `cost_ceiling`.
    pub fn reason(&self) -> Option<&'static str> {
        match self {
            Self::Partial(failure) | Self::Failed(failure) => Some(failure.reason.into()),
            Self::Skipped(skip) => Some(skip.reason.into()),
            Self::Complete | Self::Superseded => None,
        }
    }

    /// Sentences for people: the cause, and who can fix it.
    pub fn message(&self) -> Option<&str> {
        match self {
            Self::Partial(failure) | Self::Failed(failure) => Some(&failure.message),
            Self::Skipped(skip) => Some(&skip.message),
            Self::Complete | Self::Superseded => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Skip {
    pub reason: SkipKind,
    pub message: String,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SkipKind {
    Disabled,
    Draft,
    DenylistedAuthor,
    Label,
    BaseBranch,
    AllPathsExcluded,
    NoChanges,
    DryRun,
    BudgetExhausted,
    NotSetUp,
    /// The trial is over, and no subscription is being paid.
    NoSubscription,
    Fork,
    SizeCap,
    Paused,
    TooManyRuns,
}

impl SkipKind {
    pub fn because(self, message: impl Into<String>) -> Skip {
        Skip { reason: self, message: message.into() }
    }
}

/// Something that kept code from being read. The message never holds a key or a prompt.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error, ToSchema)]
#[error("{message}")]
pub struct Failure {
    pub reason: FailureKind,
    pub message: String,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FailureKind {
    Settings,
    Git,
    /// Git cannot bring the code, however often that is tried.
    Unfetchable,
    Github,
    /// The provider refused the key, or the CLI is not logged in.
    KeyRejected,
    QuotaSpent,
    /// An outage or rate limit outlasted the retries.
    ProviderDown,
    /// The provider refused the request itself, such as for an unknown model.
    RequestRejected,
    Refusal,
    UnreadableReply,
    ContextWindow,
    TurnLimit,
    CostCeiling,
    /// One of the organization's budgets has no room for the next call.
    BudgetExhausted,
    Timeout,
    TooLarge,
    /// A changed file cannot be shown to a model, however often that is tried.
    Unshowable,
    Internal,
}

impl FailureKind {
    /// The key is revoked or exhausted, and stays so until someone acts.
    pub fn stops_a_key(self) -> bool {
        matches!(self, Self::KeyRejected | Self::QuotaSpent)
    }

    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure { reason: self, message: message.into() }
    }
}
