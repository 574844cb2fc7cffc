//! What GitHub knows of a pull request beyond its code, in one request: the issues that it closes,
//! the checks that fail on its head, and what people have said.
//!
//! GraphQL has a rate limit apart from REST's. It answers a field that the token may not read with
//! null, so every part of the answer is optional.
//!
//! Invariant: nothing from another repository is kept, nor anything that we wrote ourselves.

use domain::intent::{FailedCheck, Issue, Remark};
use domain::{Intent, Sha};
use serde_json::{Value, json};

use super::{CHECK_NAME, Repo};
use crate::Result;

const BACKGROUND: &str = "
query($owner: String!, $name: String!, $number: Int!, $head: GitObjectID!) {
  repository(owner: $owner, name: $name) {
    object(oid: $head) {
      ... on Commit {
        checkSuites(last: 30) {
          nodes {
            checkRuns(first: 5, filterBy: { checkType: LATEST, conclusions: [FAILURE, TIMED_OUT] }) {
              nodes { name title summary }
            }
          }
        }
      }
    }
    pullRequest(number: $number) {
      closingIssuesReferences(first: 10) { nodes { number title body repository { nameWithOwner } } }
      comments(last: 20) { nodes { ...said } }
      reviews(last: 10) { nodes { ...said } }
      reviewThreads(last: 20) { nodes { path comments(last: 5) { nodes { ...said } } } }
    }
  }
}
fragment said on Comment { author { __typename login } body createdAt viewerDidAuthor }";

impl Repo {
    /// Only `issues`, `failed_checks` and `discussion` are filled.
    pub async fn background(&self, number: u64, head: &Sha) -> Result<Intent> {
        let repository = self.repository();
        let variables = json!({
            "owner": repository.owner, "name": repository.name, "number": number, "head": head,
        });
        let data = self.graphql_in_part(BACKGROUND, variables).await?;
        let (commit, pull) = (&data["repository"]["object"], &data["repository"]["pullRequest"]);
        Ok(Intent {
            issues: issues(pull, &repository.to_string()),
            failed_checks: failed_checks(commit),
            discussion: discussion(pull),
            ..Intent::default()
        })
    }
}

fn issues(pull: &Value, repository: &str) -> Vec<Issue> {
    let is_here = |issue: &&Value| {
        text(&issue["repository"], "nameWithOwner").eq_ignore_ascii_case(repository)
    };
    let read = |issue: &Value| {
        let (title, body) = (text(issue, "title"), text(issue, "body"));
        Some(Issue { number: issue["number"].as_u64()?, title, body })
    };
    nodes(pull, "closingIssuesReferences").filter(is_here).filter_map(read).collect()
}

fn failed_checks(commit: &Value) -> Vec<FailedCheck> {
    let runs = nodes(commit, "checkSuites").flat_map(|suite| nodes(suite, "checkRuns"));
    let read = |run| FailedCheck {
        name: text(run, "name"),
        summary: format!("{}\n{}", text(run, "title"), text(run, "summary")).trim().to_owned(),
    };
    let mut checks: Vec<_> = runs.map(read).filter(|it| !it.name.starts_with(CHECK_NAME)).collect();
    // One job often runs in two suites, for the push and for the pull request.
    checks.sort_by(|a, b| a.name.cmp(&b.name));
    checks.dedup_by(|a, b| a.name == b.name);
    checks
}

fn discussion(pull: &Value) -> Vec<Remark> {
    let general = nodes(pull, "comments").chain(nodes(pull, "reviews")).map(|said| (None, said));
    let in_threads = nodes(pull, "reviewThreads")
        .flat_map(|thread| nodes(thread, "comments").map(|said| (thread["path"].as_str(), said)));
    let is_a_persons =
        |said: &Value| said["viewerDidAuthor"] != true && said["author"]["__typename"] != "Bot";
    let mut all: Vec<_> =
        general.chain(in_threads).filter(|(_, said)| is_a_persons(said)).collect();
    all.sort_by_key(|(_, said)| said["createdAt"].as_str());
    let remarks = all.into_iter().map(|(path, said)| Remark {
        author: text(&said["author"], "login"),
        path: path.map(str::to_owned),
        text: text(said, "body"),
    });
    remarks.filter(|remark| !remark.text.trim().is_empty()).collect()
}

fn nodes<'a>(owner: &'a Value, connection: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    owner[connection]["nodes"].as_array().into_iter().flatten().filter(|node| !node.is_null())
}

fn text(object: &Value, field: &str) -> String {
    object[field].as_str().unwrap_or_default().to_owned()
}
