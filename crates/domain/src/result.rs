//! The one versioned account of a review: what `--json` prints and what is stored.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::settings::Strategy;
use crate::verdict::Tier;
use crate::{Finding, Outcome, Reviewer, Sha, Usage};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReviewResult {
    pub version: u32,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// `owner/name` on GitHub, or the name of a local work tree's folder.
    pub repository: Option<String>,
    /// `None` in a local repository with no commit yet.
    pub head: Option<Sha>,
    /// Only a complete review has one.
    pub tier: Option<Tier>,
    /// The reviewer's own words on what the change does.
    pub summary: String,
    /// Every open finding, earlier ones included, the most severe first.
    pub findings: Vec<Finding>,
    pub dropped: Vec<Dropped>,
    /// Every changed file.
    pub files: Vec<FileReport>,
    /// What a reader should know about how the review ran, a sentence each.
    pub notes: Vec<String>,
    /// What the model read and searched beyond the diff.
    pub lookups: Vec<Lookup>,
    /// The one that ran, which may be lower than the one that is set. `None` if none did.
    pub strategy: Option<Strategy>,
    /// Who read the change, each once.
    #[serde(default)]
    pub reviewers: Vec<Reviewer>,
    /// The verifier's model, if it was asked.
    pub verifier: Option<String>,
    pub usage: Usage,
    pub timings: Timings,
}

impl ReviewResult {
    pub const VERSION: u32 = 1;

    /// A result with nothing read, found or spent.
    pub fn new(outcome: Outcome, head: Option<Sha>) -> Self {
        Self {
            version: Self::VERSION,
            outcome,
            repository: None,
            head,
            tier: None,
            summary: String::new(),
            findings: Vec::new(),
            dropped: Vec::new(),
            files: Vec::new(),
            notes: Vec::new(),
            lookups: Vec::new(),
            strategy: None,
            reviewers: Vec::new(),
            verifier: None,
            usage: Usage::default(),
            timings: Timings::default(),
        }
    }

    /// The notes, and how much of what the model reported had to be left out.
    pub fn remarks(&self) -> impl Iterator<Item = String> {
        let lost = self.lost_reports();
        let lost = (lost > 0).then(|| {
            format!("Left out, because they could not be matched to the code: {lost} of the model's reports.")
        });
        self.notes.iter().cloned().chain(lost)
    }

    /// How many of the model's reports could not be matched to the code.
    pub fn lost_reports(&self) -> usize {
        let lost = [DropReason::Unusable, DropReason::QuoteNotFound];
        self.dropped.iter().filter(|item| lost.contains(&item.reason)).count()
    }

    /// How many files were read, now or by an earlier review.
    pub fn files_read(&self) -> usize {
        self.files.iter().filter(|file| file.status.is_read()).count()
    }

    pub fn files_with(&self, status: FileStatus) -> impl Iterator<Item = &FileReport> {
        self.files.iter().filter(move |file| file.status == status)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FileReport {
    pub path: String,
    pub status: FileStatus,
    /// A short phrase, such as "lock file" or "renamed from a.rs".
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FileStatus {
    Reviewed,
    /// Read by an earlier review, just as it is now.
    Carried,
    /// Left out by rule: excluded, binary, generated, vendored, a lock file or a credential.
    SetAside,
    /// Should have been read and was not.
    Unread,
}

impl FileStatus {
    pub fn is_read(self) -> bool {
        matches!(self, Self::Reviewed | Self::Carried)
    }
}

/// Something the model reported that is not shown as a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Dropped {
    pub path: Option<String>,
    pub title: String,
    pub reason: DropReason,
    /// The verifier's counter-evidence, or what was wrong with the item.
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DropReason {
    Unusable,
    QuoteNotFound,
    Merged,
    Rejected,
    LowConfidence,
    /// Fewer reviewers reported it than `min_support` asks for.
    TooFewVotes,
    BelowThreshold,
    Suppressed,
    Dismissed,
}

/// One use of a reading tool.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Lookup {
    pub tool: String,
    /// The path or pattern.
    pub subject: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Timings {
    pub fetch_ms: u64,
    pub plan_ms: u64,
    pub find_ms: u64,
    pub verify_ms: u64,
    pub total_ms: u64,
}
