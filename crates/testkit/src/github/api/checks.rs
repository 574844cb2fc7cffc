//! Check runs. Every creation adds one, and a completed one stays completed.

use std::collections::HashSet;

use domain::{CheckRunId, Sha};
use serde::Deserialize;
use serde_json::json;

use super::call::{Answer, Call, Refusal, Reply};
use crate::github::FakeGithub;
use crate::github::state::{PostedCheck, Repo};

const MAX_SUMMARY_BYTES: usize = 65_535;
const STATUSES: [&str; 3] = ["queued", "in_progress", "completed"];
const CONCLUSIONS: [&str; 7] =
    ["action_required", "cancelled", "failure", "neutral", "skipped", "success", "timed_out"];

#[derive(Deserialize)]
struct Change {
    external_id: Option<String>,
    status: Option<String>,
    conclusion: Option<String>,
    details_url: Option<String>,
    output: Option<Output>,
}

#[derive(Deserialize)]
struct Output {
    title: String,
    summary: String,
}

pub fn create(repo: &mut Repo, call: &Call) -> Answer {
    #[derive(Deserialize)]
    struct Subject {
        name: String,
        head_sha: Sha,
    }
    let Subject { name, head_sha: head } = call.json()?;
    if !repo.git.has(&head) {
        return Err(Refusal::new(422, format!("No commit found for SHA: {head}")));
    }
    let (external_id, conclusion, title, summary, details_url) = Default::default();
    let (id, status) = (repo.site.next_id(), "queued".to_owned());
    let mut check = PostedCheck {
        id,
        name,
        head,
        external_id,
        status,
        conclusion,
        title,
        summary,
        details_url,
    };
    apply(&mut check, call.json()?)?;
    let json = repo.check_json(&check);
    repo.announce("check_run", FakeGithub::BOT, json!({ "action": "created", "check_run": json }));
    repo.checks.push(check);
    Ok(Reply::created(json))
}

pub fn update(repo: &mut Repo, call: &Call, id: CheckRunId) -> Answer {
    let index = repo.checks.iter().position(|check| check.id == id);
    let index = index.ok_or_else(Refusal::not_found)?;
    let change: Change = call.json()?;
    let completes = change.conclusion.is_some();
    apply(&mut repo.checks[index], change)?;
    let json = repo.check_json(&repo.checks[index]);
    if completes {
        let fields = json!({ "action": "completed", "check_run": json });
        repo.announce("check_run", FakeGithub::BOT, fields);
    }
    Ok(Reply::ok(json))
}

/// Newest first, and without `filter=all` only the newest of each name.
pub fn list(repo: &Repo, call: &Call, head: &Sha) -> Reply {
    let name: Option<String> = call.query("check_name");
    let all = call.query::<String>("filter").is_some_and(|filter| filter == "all");
    let mut seen = HashSet::new();
    let wanted = repo.checks.iter().rev().filter(|check| {
        check.head == *head
            && name.as_ref().is_none_or(|name| *name == check.name)
            && (all || seen.insert(&check.name))
    });
    call.page(wanted, |check| repo.check_json(check)).within("check_runs")
}

fn apply(check: &mut PostedCheck, change: Change) -> Result<(), Refusal> {
    validate(&change)?;
    check.external_id = change.external_id.unwrap_or_else(|| check.external_id.clone());
    check.details_url = change.details_url.or(check.details_url.take());
    check.conclusion = change.conclusion.or(check.conclusion.take());
    check.status = match check.conclusion {
        Some(_) => "completed".to_owned(),
        None => change.status.unwrap_or_else(|| check.status.clone()),
    };
    if let Some(Output { title, summary }) = change.output {
        (check.title, check.summary) = (title, summary);
    }
    Ok(())
}

fn validate(change: &Change) -> Result<(), Refusal> {
    let summary = change.output.as_ref().map_or(0, |output| output.summary.len());
    let (field, problem) = match (change.status.as_deref(), change.conclusion.as_deref()) {
        (Some(status), _) if !STATUSES.contains(&status) => ("status", "status is not valid"),
        (_, Some(conclusion)) if !CONCLUSIONS.contains(&conclusion) => {
            ("conclusion", "conclusion is not valid")
        }
        (Some("completed"), None) => ("conclusion", "conclusion is required once completed"),
        _ if summary > MAX_SUMMARY_BYTES => {
            ("summary", "summary exceeds a maximum bytesize of 65535")
        }
        _ => return Ok(()),
    };
    Err(Refusal::invalid(field, problem))
}
