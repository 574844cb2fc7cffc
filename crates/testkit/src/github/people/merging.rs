//! What people do on the way to a merge: settle threads, react, queue and merge.

use domain::{CommentId, Sha};
use serde_json::json;

use super::FakePull;
use crate::github::FakeGithub;

impl FakePull {
    /// `root` is the thread's first comment. A pull request's author may, with no write access.
    pub fn resolve(&self, root: CommentId, login: &str) {
        self.repo.state().set_resolved(root, login, true);
    }

    pub fn unresolve(&self, root: CommentId, login: &str) {
        self.repo.state().set_resolved(root, login, false);
    }

    /// Such as with `+1`. GitHub sends no webhook for it.
    pub fn react(&self, comment: CommentId, login: &str, content: &str) {
        let mut repo = self.repo.state();
        let comment = repo.comment_mut(comment).expect("a comment");
        comment.people_reactions.insert((login.to_owned(), content.to_owned()));
    }

    pub fn labels(&self) -> Vec<String> {
        self.repo.state().pulls[&self.number].labels.clone()
    }

    /// Adds it to the merge queue, and returns the commit that the queue wants checked.
    pub fn enqueue(&self) -> Sha {
        let base = self.repo.state().pulls[&self.number].base_ref.clone();
        let tip = self.repo.tip(&base);
        let head = self.repo.commit_on(&self.head(), [(".queued", tip.as_str())]);
        let branch = format!("gh-readonly-queue/{base}/pr-{}-{tip}", self.number);
        self.repo.set_branch(&branch, &head);
        let repo = self.repo.state();
        let group = json!({
            "head_sha": head,
            "head_ref": format!("refs/heads/{branch}"),
            "base_sha": tip,
            "base_ref": format!("refs/heads/{base}"),
            "head_commit": crate::github::json::head_commit(head.as_str()),
        });
        let fields = json!({ "action": "checks_requested", "merge_group": group });
        repo.announce("merge_group", FakeGithub::MEMBER, fields);
        head
    }

    /// Closes it as merged. The base branch stays where it is.
    pub fn merge(&self) {
        self.repo.state().pulls.entry(self.number).and_modify(|pull| pull.merged = true);
        self.close();
    }
}
