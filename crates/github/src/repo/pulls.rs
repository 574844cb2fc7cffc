//! Pull requests, and the commits that their diff lies between.

use chrono::{DateTime, Utc};
use domain::{RepoId, Sha};
use serde::Deserialize;

use super::{Repo, WithId, WithSha};
use crate::transport::Request;
use crate::{Result, User};

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(from = "WirePull")]
pub struct PullRequest {
    pub number: u64,
    pub title: String,
    pub body: String,
    pub author: User,
    pub open: bool,
    pub merged: bool,
    pub draft: bool,
    pub from_fork: bool,
    pub labels: Vec<String>,
    pub head: Sha,
    pub base_ref: String,
    pub updated_at: DateTime<Utc>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Comparison {
    /// The base branch's tip now. A pull request's own `base.sha` is an old snapshot.
    pub base: Sha,
    pub merge_base: Sha,
}

impl Repo {
    pub async fn pull(&self, number: u64) -> Result<PullRequest> {
        self.call(Request::get(self.url(&format!("pulls/{number}")))).await?.json()
    }

    /// Costs no quota while nothing changes.
    pub async fn open_pulls(&self) -> Result<Vec<PullRequest>> {
        let mut url = self.url("pulls");
        url.set_query(Some("state=open"));
        self.caller().poll(url, &self.state.open_pulls).await
    }

    pub async fn compare(&self, base_ref: &str, head: &Sha) -> Result<Comparison> {
        #[derive(Deserialize)]
        struct Compared {
            base_commit: WithSha,
            merge_base_commit: WithSha,
        }
        let mut url = self.url(&format!("compare/{base_ref}...{head}"));
        // Only the first page carries the patches, which can run to megabytes.
        url.set_query(Some("per_page=1&page=2"));
        let found: Compared = self.call(Request::get(url)).await?.json()?;
        Ok(Comparison { base: found.base_commit.sha, merge_base: found.merge_base_commit.sha })
    }
}

#[derive(Deserialize)]
struct WirePull {
    number: u64,
    title: String,
    body: Option<String>,
    user: User,
    state: String,
    merged_at: Option<DateTime<Utc>>,
    #[serde(default)]
    draft: bool,
    labels: Vec<WireLabel>,
    head: WireBranch,
    base: WireBranch,
    updated_at: DateTime<Utc>,
}

#[derive(Deserialize)]
pub(crate) struct WireLabel {
    pub name: String,
}

#[derive(Deserialize)]
pub(crate) struct WireBranch {
    #[serde(rename = "ref")]
    pub name: String,
    pub sha: Sha,
    /// Null once a fork is deleted.
    repo: Option<WithId<RepoId>>,
}

impl From<WirePull> for PullRequest {
    fn from(wire: WirePull) -> Self {
        Self {
            number: wire.number,
            title: wire.title,
            body: wire.body.unwrap_or_default(),
            author: wire.user,
            open: wire.state == "open",
            merged: wire.merged_at.is_some(),
            draft: wire.draft,
            from_fork: wire.head.repo.is_none() || wire.head.repo != wire.base.repo,
            labels: wire.labels.into_iter().map(|label| label.name).collect(),
            head: wire.head.sha,
            base_ref: wire.base.name,
            updated_at: wire.updated_at,
        }
    }
}
