//! How far a running attempt has come.
//!
//! Invariant: each value is whole, so a watcher that misses some loses nothing.

use serde::{Deserialize, Serialize};

use crate::Reviewer;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "stage", rename_all = "lowercase")]
pub enum Progress {
    #[default]
    Planning,
    /// Counted in groups of files. One is done when all of its reviewers are.
    Reviewing { done: usize, groups: usize, files: usize, reviewers: Vec<Assignment> },
    Verifying {
        findings: usize,
        /// As they ended.
        reviewers: Vec<Assignment>,
        model: String,
        /// When it is done, with the findings that it let stand.
        state: WorkState,
    },
    /// A try failed for a cause that may pass.
    Retrying { cause: String },
}

/// One reviewer's reading of one group. A review's list of these never changes its order.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    #[serde(flatten)]
    pub reviewer: Reviewer,
    /// Counted from 0, the riskiest first.
    pub group: usize,
    pub state: WorkState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WorkState {
    Pending,
    Running,
    Done { findings: usize },
    Failed,
}
