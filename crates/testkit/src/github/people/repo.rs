//! What people do to a repository.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use domain::{InstallationId, RepoId, Repository, Sha};
use parking_lot::{MappedMutexGuard, MutexGuard};
use serde_json::json;

use super::{FakeInstallation, FakePull};
use crate::github::bare::Bare;
use crate::github::fields::Fields;
use crate::github::state::Repo;
use crate::github::{Edit, FakeGithub, PostedCheck};

#[derive(Clone)]
pub struct FakeRepo {
    pub(super) github: FakeGithub,
    id: RepoId,
}

impl FakeGithub {
    /// Creates `owner/name` with one commit on `main`, and gives the App access to it.
    pub fn create_repo(
        &self,
        full_name: &str,
        files: impl IntoIterator<Item = impl Into<Edit>>,
    ) -> FakeRepo {
        let repo = self.create_repo_without_app(full_name, files);
        repo.add();
        repo
    }

    /// Creates one that the App cannot reach until someone installs it there.
    pub fn create_repo_without_app(
        &self,
        full_name: &str,
        files: impl IntoIterator<Item = impl Into<Edit>>,
    ) -> FakeRepo {
        let git = Arc::new(Bare::init());
        let main = git.commit("refs/heads/main", None, files);
        self.create_repo_over(full_name, git, main)
    }

    fn create_repo_over(&self, full_name: &str, git: Arc<Bare>, main: Sha) -> FakeRepo {
        let (owner, name) = full_name.split_once('/').expect("owner/name");
        let repo = Repo {
            site: self.hub.site.clone(),
            id: self.hub.site.next_id(),
            owner: owner.to_owned(),
            name: name.to_owned(),
            former_names: Vec::new(),
            installation: None,
            archived: false,
            branches: [("main".to_owned(), main)].into(),
            git,
            roles: [(Self::MEMBER.to_owned(), "write".to_owned())].into(),
            last_number: 0,
            pulls: Default::default(),
            issues: Default::default(),
            other_failures: Vec::new(),
            reviews: Vec::new(),
            comments: Vec::new(),
            checks: Vec::new(),
        };
        let created = FakeRepo { github: self.clone(), id: repo.id };
        self.state().repos.insert(repo.id, repo);
        created
    }
}

impl FakeRepo {
    pub fn repository(&self) -> Repository {
        let repo = self.state();
        Repository { id: repo.id, owner: repo.owner.clone(), name: repo.name.clone() }
    }

    /// The one on its owner's account.
    pub fn installation(&self) -> FakeInstallation {
        self.github.installation(&self.repository().owner).expect("an account with the App")
    }

    pub fn installation_id(&self) -> InstallationId {
        self.installation().id()
    }

    /// A new client for this repository.
    pub fn client(&self) -> github::Repo {
        self.github.app().repo(self.installation_id(), self.repository())
    }

    /// The bare repository on disk.
    pub fn git_dir(&self) -> PathBuf {
        self.state().git.path().to_owned()
    }

    /// `role` is `admin`, `maintain`, `write`, `triage`, `read` or `none`. GitHub has never heard
    /// of anyone who was given no role.
    pub fn set_permission(&self, login: &str, role: &str) {
        self.state().roles.insert(login.to_ascii_lowercase(), role.to_owned());
    }

    pub fn tip(&self, branch: &str) -> Sha {
        self.state().branches[branch].clone()
    }

    /// Creates or moves a branch.
    pub fn set_branch(&self, branch: &str, commit: &Sha) {
        let mut repo = self.state();
        repo.git.point(&format!("refs/heads/{branch}"), commit);
        repo.branches.insert(branch.to_owned(), commit.clone());
    }

    /// Commits to a branch. Pull requests into it hear nothing.
    pub fn commit(&self, branch: &str, edits: impl IntoIterator<Item = impl Into<Edit>>) -> Sha {
        let commit = self.commit_on(&self.tip(branch), edits);
        self.set_branch(branch, &commit);
        commit
    }

    /// Makes a commit that is on no branch, such as for a force push.
    pub fn commit_on(&self, parent: &Sha, edits: impl IntoIterator<Item = impl Into<Edit>>) -> Sha {
        self.state().git.commit("refs/scratch", Some(parent), edits)
    }

    /// Opens a plain pull request into `main`. [`Self::new_pull`] has the options.
    pub fn open_pull(&self, edits: impl IntoIterator<Item = impl Into<Edit>>) -> FakePull {
        self.new_pull().open(edits)
    }

    /// Opens an issue that is not a pull request, and comments on it. Returns its number.
    pub fn comment_on_an_issue(&self, author: &str, body: &str) -> u64 {
        let mut repo = self.state();
        let number = repo.next_number();
        repo.add_comment(number, author, body, None);
        number
    }

    /// The text of each comment on an issue, oldest first.
    pub fn said_on_issue(&self, number: u64) -> Vec<String> {
        let repo = self.state();
        repo.comments
            .iter()
            .filter(|one| one.number == number)
            .map(|one| one.body.clone())
            .collect()
    }

    /// In order.
    pub fn branches(&self) -> Vec<String> {
        BTreeSet::from_iter(self.state().branches.keys().cloned()).into_iter().collect()
    }

    pub fn diff(&self, from: &Sha, to: &Sha) -> String {
        self.state().git.diff(from, to)
    }

    /// Oldest first.
    pub fn checks(&self, head: &Sha) -> Vec<PostedCheck> {
        self.state().checks.iter().filter(|check| check.head == *head).cloned().collect()
    }

    /// The run that branch protection goes by: the one created last.
    pub fn check(&self, head: &Sha) -> Option<PostedCheck> {
        self.checks(head).pop()
    }

    pub fn rename(&self, name: &str) {
        let mut repo = self.state();
        let former = repo.full_name();
        repo.former_names.push(former);
        let from = std::mem::replace(&mut repo.name, name.to_owned());
        let changes = json!({ "repository": { "name": { "from": from } } });
        let fields = json!({ "action": "renamed", "changes": changes });
        repo.announce("repository", FakeGithub::MEMBER, fields);
    }

    pub fn archive(&self) {
        let mut repo = self.state();
        repo.archived = true;
        repo.announce("repository", FakeGithub::MEMBER, json!({ "action": "archived" }));
    }

    /// Makes many more under the same owner, quickly: they share this one's git objects.
    pub fn copy_as(&self, names: impl IntoIterator<Item = String>) {
        let (owner, main) = (self.repository().owner, self.tip("main"));
        let installation = self.installation().state;
        let git = self.state().git.clone();
        for name in names {
            let copy =
                self.github.create_repo_over(&format!("{owner}/{name}"), git.clone(), main.clone());
            copy.state().installation = Some(installation.clone());
        }
    }

    /// Only the new owner's installation hears of it, if there is one.
    pub fn transfer(&self, owner: &str) {
        let installation = self.github.state().installation_on(owner);
        let mut repo = self.state();
        let former = repo.full_name();
        repo.former_names.push(former);
        let from = std::mem::replace(&mut repo.owner, owner.to_owned());
        repo.installation = installation;
        let changes = json!({ "owner": { "from": { "user": repo.site.account(&from) } } });
        let fields = json!({ "action": "transferred", "changes": changes });
        repo.announce("repository", FakeGithub::MEMBER, fields);
    }

    pub fn delete(&self) {
        let mut repo = self.state();
        repo.announce("repository", FakeGithub::MEMBER, json!({ "action": "deleted" }));
        (repo.installation, repo.owner) = (None, String::new());
    }

    /// Gives the App access, and installs it on the owner's account if need be.
    pub fn add(&self) {
        let installation = self.github.install(&self.repository().owner);
        self.state().installation = Some(installation.state);
        self.announce_access("added");
    }

    /// Takes the repository out of the installation.
    pub fn remove(&self) {
        self.state().installation = None;
        self.announce_access("removed");
    }

    fn announce_access(&self, action: &str) {
        let installation = self.installation().state;
        let repo = self.state();
        let fields =
            json!({ "action": action, "repository_selection": "selected", "requester": null })
                .fill("repositories_added repositories_removed", json!([]))
                .fill(&format!("repositories_{action}"), json!([repo.brief_json()]));
        repo.site.announce("installation_repositories", &installation, fields);
    }

    pub(super) fn state(&self) -> MappedMutexGuard<'_, Repo> {
        MutexGuard::map(self.github.state(), |state| {
            state.repos.get_mut(&self.id).expect("a repository is never forgotten")
        })
    }
}
