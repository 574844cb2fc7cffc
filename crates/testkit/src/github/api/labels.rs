//! A pull request's labels. Adding one that the repository lacks creates it.

use serde::Deserialize;
use serde_json::json;

use super::call::{Answer, Call, Refusal, Reply};
use crate::github::FakeGithub;
use crate::github::state::Repo;

/// `path` is what follows `issues/NUMBER/labels`.
pub fn route(repo: &mut Repo, call: &Call, number: u64, path: &[&str]) -> Answer {
    #[derive(Deserialize)]
    struct Added {
        labels: Vec<String>,
    }
    let mut labels = repo.pulls[&number].labels.clone();
    let (action, changed) = match (call.method(), path) {
        ("POST", []) => {
            let mut added = call.json::<Added>()?.labels;
            added.retain(|name| !labels.iter().any(|other| other.eq_ignore_ascii_case(name)));
            labels.extend(added.clone());
            ("labeled", added)
        }
        ("DELETE", [name]) => {
            let index = labels.iter().position(|other| other.eq_ignore_ascii_case(name));
            let index = index.ok_or_else(|| Refusal::new(404, "Label does not exist"))?;
            ("unlabeled", vec![labels.remove(index)])
        }
        _ => return Err(Refusal::not_modelled()),
    };
    let reply = Reply::ok(labels.iter().map(|name| repo.label_json(name)).collect());
    repo.pulls.entry(number).and_modify(|pull| pull.labels = labels);
    for name in changed {
        let pull = repo.pull_json(&repo.pulls[&number]);
        let label = repo.label_json(&name);
        let fields =
            json!({ "action": action, "number": number, "pull_request": pull, "label": label });
        repo.announce("pull_request", FakeGithub::BOT, fields);
    }
    Ok(reply)
}
