//! Trees, commits and branches that are made through the API.

use domain::Sha;
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::{Answer, Call, Refusal, Reply};
use crate::github::fields::Fields;
use crate::github::state::Repo;

#[derive(Deserialize)]
struct NewTree {
    base_tree: Sha,
    tree: Vec<NewEntry>,
}

#[derive(Deserialize)]
struct NewEntry {
    path: String,
    mode: String,
    content: String,
}

#[derive(Deserialize)]
struct NewCommit {
    message: String,
    tree: Sha,
    parents: [Sha; 1],
}

#[derive(Deserialize)]
struct NewReference {
    r#ref: String,
    sha: Sha,
}

/// `path` is what follows `git`.
pub fn route(repo: &mut Repo, call: &Call, path: &[&str]) -> Answer {
    match (call.method(), path) {
        ("GET", ["ref", "heads", name @ ..]) => reference(repo, &name.join("/")).map(Reply::ok),
        ("POST", ["trees"]) => create_tree(repo, call.json()?),
        ("POST", ["commits"]) => {
            let NewCommit { message, tree, parents: [parent] } = call.json()?;
            let sha = repo.git.commit_tree(&tree, &parent, &message);
            let unsigned = json!({ "verified": false, "reason": "unsigned" })
                .fill("signature payload verified_at", ());
            let whole = repo.commit_json(sha.as_str());
            let commit = whole["commit"].clone().with(json!({ "verification": unsigned }));
            let about = json!({ "sha": sha, "node_id": whole["node_id"], "parents": [] });
            Ok(Reply::created(commit.with(about).fill("html_url", whole["html_url"].clone())))
        }
        ("POST", ["refs"]) => {
            let NewReference { r#ref, sha } = call.json()?;
            let name = r#ref.strip_prefix("refs/heads/").ok_or_else(Refusal::not_modelled)?;
            if repo.branches.contains_key(name) {
                return Err(Refusal::new(422, "Reference already exists"));
            }
            repo.git.point(&r#ref, &sha);
            repo.branches.insert(name.to_owned(), sha);
            reference(repo, name).map(Reply::created)
        }
        _ => Err(Refusal::not_modelled()),
    }
}

fn create_tree(repo: &Repo, NewTree { base_tree, tree }: NewTree) -> Answer {
    if tree.iter().any(|entry| entry.path.starts_with(".github/workflows/")) {
        return Err(Refusal::new(403, "Resource not accessible by integration"));
    }
    let files = tree.iter().map(|entry| (&*entry.mode, &*entry.path, &*entry.content));
    let sha = repo.git.edit_tree(&base_tree, files);
    let url = repo.url(&format!("git/trees/{sha}"));
    Ok(Reply::created(json!({ "sha": sha, "url": url, "truncated": false, "tree": [] })))
}

fn reference(repo: &Repo, branch: &str) -> Result<Value, Refusal> {
    let sha = repo.branches.get(branch).ok_or_else(Refusal::not_found)?;
    let url = repo.url(&format!("git/refs/heads/{branch}"));
    let object = json!({ "type": "commit", "sha": sha, "url": url });
    Ok(
        json!({ "ref": format!("refs/heads/{branch}"), "node_id": "N_ref", "url": url, "object": object }),
    )
}
