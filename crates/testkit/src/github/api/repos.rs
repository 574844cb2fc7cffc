//! The routes under one repository.

use domain::Sha;
use serde_json::json;

use super::call::{Answer, Call, Refusal, Reply, id};
use super::{checks, comments, git_data, labels, reviews};
use crate::github::fields::Fields;
use crate::github::state::Repo;

pub fn route(repo: &mut Repo, call: &Call, path: &[&str]) -> Answer {
    match (call.method(), path) {
        ("GET", []) => Ok(Reply::ok(repo.json())),
        ("GET", ["collaborators", login, "permission"]) => permission(repo, login),
        ("GET", ["compare", range @ ..]) => compare(repo, call, &range.join("/")),

        (_, ["git", rest @ ..]) => git_data::route(repo, call, rest),

        ("POST", ["check-runs"]) => checks::create(repo, call),
        ("PATCH", ["check-runs", check]) => checks::update(repo, call, id(check)?),
        ("GET", ["commits", head, "check-runs"]) => Ok(checks::list(repo, call, &id(head)?)),

        (_, [kind @ ("issues" | "pulls"), "comments", rest @ ..]) => {
            comments::route(repo, call, *kind == "pulls", rest)
        }
        ("GET", ["pulls"]) => Ok(pulls(repo, call)),
        (_, [kind @ ("issues" | "pulls"), number, rest @ ..]) => {
            let number = id(number)?;
            let is_issue = *kind == "issues" && (1..=repo.last_number).contains(&number);
            if !is_issue && !repo.pulls.contains_key(&number) {
                return Err(Refusal::not_found());
            }
            match (call.method(), *kind, rest) {
                ("GET", "pulls", []) => Ok(Reply::ok(repo.pull_json(&repo.pulls[&number]))),
                ("PATCH", "pulls", []) => {
                    let body = Some(comments::text(call)?);
                    repo.pulls.entry(number).and_modify(|pull| pull.body = body);
                    Ok(Reply::ok(repo.pull_json(&repo.pulls[&number])))
                }
                ("GET", "issues", []) => Ok(Reply::ok(repo.issue_json(number))),
                ("GET", _, ["comments"]) => {
                    Ok(comments::list(repo, call, *kind == "pulls", Some(number)))
                }
                ("POST", "issues", ["comments"]) => comments::create(repo, call, number),
                (_, "issues", ["labels", name @ ..]) => labels::route(repo, call, number, name),
                (_, "pulls", _) => reviews::route(repo, call, number, rest),
                _ => Err(Refusal::not_modelled()),
            }
        }
        _ => Err(Refusal::not_modelled()),
    }
}

fn pulls(repo: &Repo, call: &Call) -> Reply {
    let state = call.query("state").unwrap_or_else(|| "open".to_owned());
    let wanted = repo.pulls.values().rev().filter(|pull| match state.as_str() {
        "all" => true,
        state => pull.open == (state == "open"),
    });
    call.page(wanted, |pull| repo.pull_json(pull))
}

fn permission(repo: &Repo, login: &str) -> Answer {
    let role = repo.roles.get(&login.to_ascii_lowercase()).ok_or_else(Refusal::not_found)?;
    let permission = match role.as_str() {
        "maintain" => "write",
        "triage" => "read",
        role => role,
    };
    let user = repo.site.user(login).fill("role_name", role.as_str());
    Ok(Reply::ok(json!({ "permission": permission, "role_name": role, "user": user })))
}

/// Leaves out `files`, which is optional.
fn compare(repo: &Repo, call: &Call, range: &str) -> Answer {
    let resolve = |name: &str| repo.branches.get(name).cloned().map_or_else(|| id::<Sha>(name), Ok);
    let (base, head) = range.split_once("...").ok_or_else(Refusal::not_found)?;
    let (base, head) = (resolve(base)?, resolve(head)?);
    let merge_base = repo.git.merge_base(&base, &head).ok_or_else(Refusal::not_found)?;
    let (behind, ahead) = repo.git.divergence(&base, &head);
    let status = match (behind.len(), ahead.len()) {
        (0, 0) => "identical",
        (0, _) => "ahead",
        (_, 0) => "behind",
        _ => "diverged",
    };
    let url = repo.url(&format!("compare/{base}...{head}"));
    let comparison = json!({
        "url": url,
        "base_commit": repo.commit_json(base.as_str()),
        "merge_base_commit": repo.commit_json(merge_base.as_str()),
        "status": status,
        "behind_by": behind.len(),
        "commits": call.page(ahead.iter(), |sha| repo.commit_json(sha)).body,
    });
    let comparison = comparison.fill("ahead_by total_commits", ahead.len());
    Ok(Reply::ok(comparison.links(&url, "diff html patch permalink")))
}
