//! Our check run.
//!
//! Every creation adds a run, whatever its external id, and the newest on a commit decides. A
//! completed run can change its conclusion but cannot go back to being in progress.

use domain::verdict::Conclusion;
use domain::{AppId, CheckRunId, Sha};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Repo, WithId};
use crate::Result;
use crate::text::fit;
use crate::transport::Request;

/// The name that branch protection rules require.
pub const CHECK_NAME: &str = "Plumbline";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Check {
    /// `None` while in progress.
    pub conclusion: Option<Conclusion>,
    pub title: String,
    pub summary: String,
    pub details_url: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CheckRun {
    pub id: CheckRunId,
    pub external_id: String,
    pub completed: bool,
}

impl Repo {
    /// After [`crate::Error::Unavailable`], look for `external_id` in [`Self::checks`].
    pub async fn create_check(
        &self,
        head: &Sha,
        external_id: &str,
        check: &Check,
    ) -> Result<CheckRunId> {
        let mut body = check.to_json();
        body["name"] = json!(self.check_name());
        body["head_sha"] = json!(head);
        body["external_id"] = json!(external_id);
        let reply = self.call(Request::create(self.url("check-runs"), &body).of_a_check()).await?;
        Ok(reply.json::<WithId<_>>()?.id)
    }

    pub async fn update_check(&self, id: CheckRunId, check: &Check) -> Result<()> {
        let url = self.url(&format!("check-runs/{id}"));
        self.call(Request::patch(url, &check.to_json())).await.map(drop)
    }

    /// Our runs on a commit, oldest first: the last one decides.
    pub async fn checks(&self, head: &Sha) -> Result<Vec<CheckRun>> {
        let ours = self.app.job().is_none().then(|| self.app.id());
        let mut url = self.url(&format!("commits/{head}/check-runs"));
        url.query_pairs_mut()
            .append_pair("check_name", &self.check_name())
            .extend_pairs(ours.map(|id| ("app_id", id.to_string())))
            .append_pair("filter", "all");
        let mut runs = self.caller().list_within(url, |page: Listed| page.check_runs).await?;
        runs.retain(|run| ours.is_none_or(|id| run.app == Some(WithId { id })));
        runs.sort_by_key(|run| run.id);
        Ok(runs.into_iter().map(Into::into).collect())
    }

    fn check_name(&self) -> String {
        let job = self.job().filter(|name| !name.is_empty());
        job.map_or_else(|| CHECK_NAME.to_owned(), |name| format!("{CHECK_NAME} ({name})"))
    }
}

impl Check {
    fn to_json(&self) -> Value {
        let mut body = json!({
            "status": if self.conclusion.is_some() { "completed" } else { "in_progress" },
            "output": { "title": fit(&self.title), "summary": fit(&self.summary) },
        });
        if let Some(conclusion) = self.conclusion {
            body["conclusion"] = json!(conclusion);
        }
        if let Some(url) = &self.details_url {
            body["details_url"] = json!(url);
        }
        body
    }
}

#[derive(Deserialize)]
struct Listed {
    check_runs: Vec<WireRun>,
}

#[derive(Deserialize)]
struct WireRun {
    id: CheckRunId,
    external_id: Option<String>,
    status: String,
    app: Option<WithId<AppId>>,
}

impl From<WireRun> for CheckRun {
    fn from(run: WireRun) -> Self {
        let external_id = run.external_id.unwrap_or_default();
        Self { id: run.id, external_id, completed: run.status == "completed" }
    }
}
