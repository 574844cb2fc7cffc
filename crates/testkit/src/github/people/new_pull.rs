//! Opening a pull request.

use std::path::Path;

use domain::Sha;
use serde_json::json;

use super::{FakePull, FakeRepo};
use crate::github::state::{Origin, Pull};
use crate::github::{Edit, FakeGithub};

#[must_use]
pub struct NewPull {
    repo: FakeRepo,
    title: String,
    body: Option<String>,
    author: String,
    draft: bool,
    origin: Origin,
    labels: Vec<String>,
    base: String,
}

impl FakeRepo {
    pub fn new_pull(&self) -> NewPull {
        NewPull {
            repo: self.clone(),
            title: "Change the code".to_owned(),
            body: None,
            author: FakeGithub::MEMBER.to_owned(),
            draft: false,
            origin: Origin::Branch,
            labels: Vec::new(),
            base: "main".to_owned(),
        }
    }
}

impl NewPull {
    pub fn title(self, title: &str) -> Self {
        Self { title: title.to_owned(), ..self }
    }

    pub fn body(self, body: &str) -> Self {
        Self { body: Some(body.to_owned()), ..self }
    }

    /// A login that ends in `[bot]` is a bot's.
    pub fn author(self, login: &str) -> Self {
        Self { author: login.to_owned(), ..self }
    }

    pub fn draft(self) -> Self {
        Self { draft: true, ..self }
    }

    pub fn fork(self) -> Self {
        Self { origin: Origin::Fork, ..self }
    }

    pub fn label(mut self, label: &str) -> Self {
        self.labels.push(label.to_owned());
        self
    }

    /// A branch that does not exist is started from `main`.
    pub fn base(self, branch: &str) -> Self {
        if !self.repo.state().branches.contains_key(branch) {
            self.repo.set_branch(branch, &self.repo.tip("main"));
        }
        Self { base: branch.to_owned(), ..self }
    }

    /// With one commit on top of the base.
    pub fn open(self, edits: impl IntoIterator<Item = impl Into<Edit>>) -> FakePull {
        let head = self.repo.commit_on(&self.repo.tip(&self.base), edits);
        self.open_at(&head)
    }

    /// From two branches or full commit ids of a repository on disk. The base branch is moved
    /// to `base`.
    pub fn open_from(self, source: &Path, base: &str, head: &str) -> FakePull {
        let git = self.repo.state().git.clone();
        self.repo.set_branch(&self.base, &git.import(source, base));
        self.open_at(&git.import(source, head))
    }

    /// At a commit that the repository already has.
    pub fn open_at(self, head: &Sha) -> FakePull {
        let mut repo = self.repo.state();
        let (number, now) = (repo.next_number(), repo.site.now());
        repo.git.point(&format!("refs/pull/{number}/head"), head);
        let pull = Pull {
            number,
            title: self.title,
            body: self.body,
            author: self.author,
            open: true,
            merged: false,
            draft: self.draft,
            origin: self.origin,
            labels: self.labels,
            head: head.clone(),
            base_snapshot: repo.branches[&self.base].clone(),
            base_ref: self.base,
            created_at: now,
            updated_at: now,
        };
        repo.pulls.insert(number, pull);
        repo.announce_pull(number, json!({ "action": "opened" }));
        FakePull { repo: self.repo.clone(), number }
    }
}
