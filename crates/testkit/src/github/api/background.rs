//! The GraphQL for a pull request's closing issues, failed checks and discussion.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::github::FakeGithub;
use crate::github::state::{Level, PostedComment, Repo, State, Token};

pub fn answer(state: &State, token: &Token, repo: &Repo, number: u64, head: &str) -> Value {
    let here = || repo.comments.iter().filter(|comment| comment.number == number);
    let thread = |root: &PostedComment| {
        let path = root.place.as_ref().map(|place| &place.path);
        json!({ "path": path, "comments": nodes(repo.thread(root.id).map(said)) })
    };
    let issues = closed_by(state, repo, number).into_iter().map(|issue| {
        // An issue that the token may not read is null, beside an error that is left out here.
        if token.permissions.allow("issues", Level::Read) { issue } else { Value::Null }
    });
    let pull = json!({
        "closingIssuesReferences": nodes(issues),
        "comments": nodes(here().filter(|comment| comment.place.is_none()).map(said)),
        "reviews": nodes([]),
        "reviewThreads": nodes(here().filter(|comment| comment.is_root()).map(thread)),
    });
    let suite = json!({ "checkRuns": nodes(failed_runs(repo, head)) });
    json!({ "repository": { "object": { "checkSuites": nodes([suite]) }, "pullRequest": pull } })
}

/// As GitHub's, these may be in other repositories.
fn closed_by(state: &State, repo: &Repo, number: u64) -> Vec<Value> {
    static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)(?:closes|fixes|resolves) ([\w/-]*)#(\d+)").expect("a valid pattern")
    });
    let body = repo.pulls[&number].body.as_deref().unwrap_or_default();
    let issues = KEYWORD.captures_iter(body).filter_map(|found| {
        let home = if found[1].is_empty() { repo } else { state.repo_named(&found[1])? };
        let (number, (title, body)) = home.issues.get_key_value(&found[2].parse().ok()?)?;
        let repository = json!({ "nameWithOwner": home.full_name() });
        Some(json!({ "number": number, "title": title, "body": body, "repository": repository }))
    });
    issues.collect()
}

fn failed_runs(repo: &Repo, head: &str) -> Vec<Value> {
    let ours = repo.checks.iter().filter(|run| run.conclusion.as_deref() == Some("failure"));
    let ours = ours.map(|run| (&run.head, &run.name, &run.summary));
    let others = repo.other_failures.iter().map(|(head, name, summary)| (head, name, summary));
    let runs = ours.chain(others).filter(|(commit, ..)| commit.to_string() == head);
    runs.map(|(_, name, summary)| json!({ "name": name, "title": null, "summary": summary }))
        .collect()
}

fn said(comment: &PostedComment) -> Value {
    let bot = comment.author.strip_suffix("[bot]");
    let kind = if bot.is_some() { "Bot" } else { "User" };
    json!({
        "author": { "__typename": kind, "login": bot.unwrap_or(&comment.author) },
        "body": comment.body,
        "createdAt": comment.created_at,
        "viewerDidAuthor": comment.author == FakeGithub::BOT,
    })
}

fn nodes(nodes: impl IntoIterator<Item = Value>) -> Value {
    json!({ "nodes": Value::from_iter(nodes) })
}
