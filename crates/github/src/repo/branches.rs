//! Puts one commit on a new branch.
//!
//! Invariant: a branch is only ever created, never moved, and the token that can write contents
//! lives no longer than that takes.

use domain::Sha;
use serde_json::{Value, json};

use super::{Repo, WithSha};
use crate::token::Grant;
use crate::transport::Request;
use crate::{Error, Result};

pub struct NewBranch {
    /// The start of its name. The end comes from its content, so doing this twice makes one branch.
    pub prefix: String,
    pub parent: Sha,
    pub parent_tree: Sha,
    pub message: String,
    pub files: Vec<NewFile>,
}

pub struct NewFile {
    pub path: String,
    pub text: String,
    pub executable: bool,
}

impl Repo {
    /// Returns its name.
    pub async fn create_branch(&self, branch: &NewBranch) -> Result<String> {
        let writer = self.granted(Grant::Contents);
        let name = writer.write_branch(branch).await;
        writer.access().revoke(&self.app).await;
        name
    }

    async fn write_branch(&self, branch: &NewBranch) -> Result<String> {
        let entry = |file: &NewFile| {
            let mode = if file.executable { "100755" } else { "100644" };
            json!({ "path": file.path, "mode": mode, "type": "blob", "content": file.text })
        };
        let entries: Vec<_> = branch.files.iter().map(entry).collect();
        let tree = json!({ "base_tree": branch.parent_tree, "tree": entries });
        let tree = self.write_object("git/trees", &tree).await?;
        let commit = json!({ "message": branch.message, "tree": tree, "parents": [branch.parent] });
        let commit = self.write_object("git/commits", &commit).await?;

        let name = format!("{}-{}", branch.prefix, &tree.short()[..4]);
        let reference = json!({ "ref": format!("refs/heads/{name}"), "sha": commit });
        match self.call(Request::post(self.url("git/refs"), &reference).paced()).await {
            Err(Error::Unprocessable(why)) if why.contains("already exists") => Ok(name),
            other => other.map(|_| name),
        }
    }

    async fn write_object(&self, path: &str, body: &Value) -> Result<Sha> {
        Ok(self.call(Request::post(self.url(path), body).paced()).await?.json::<WithSha>()?.sha)
    }
}
