//! What people do on a pull request, and what they see there.

use std::mem::replace;

use domain::{CommentId, Sha};
use serde_json::{Value, json};

use super::FakeRepo;
use crate::github::fields::Fields;
use crate::github::state::{Origin, Pull};
use crate::github::{Edit, FakeGithub, Place, PostedCheck, PostedComment, PostedReview};

#[derive(Clone)]
pub struct FakePull {
    pub repo: FakeRepo,
    pub number: u64,
}

/// An inline comment and its replies.
#[derive(Debug, Clone)]
pub struct Thread {
    pub place: Place,
    pub first: PostedComment,
    pub replies: Vec<PostedComment>,
}

impl FakePull {
    pub fn head(&self) -> Sha {
        self.repo.state().pulls[&self.number].head.clone()
    }

    pub fn push(&self, edits: impl IntoIterator<Item = impl Into<Edit>>) -> Sha {
        let head = self.repo.commit_on(&self.head(), edits);
        self.force_push(&head);
        head
    }

    pub fn force_push(&self, head: &Sha) {
        self.repo.state().git.point(&format!("refs/pull/{}/head", self.number), head);
        self.change(
            "synchronize",
            |pull| json!({ "before": replace(&mut pull.head, head.clone()), "after": head }),
        );
    }

    /// The branch must exist: see [`FakeRepo::set_branch`].
    pub fn change_base(&self, branch: &str) {
        let tip = self.repo.tip(branch);
        self.change("edited", |pull| {
            let name = replace(&mut pull.base_ref, branch.to_owned());
            let sha = replace(&mut pull.base_snapshot, tip);
            json!({ "changes": { "base": { "ref": { "from": name }, "sha": { "from": sha } } } })
        });
    }

    pub fn edit_title(&self, title: &str) {
        self.change("edited", |pull| {
            json!({ "changes": { "title": { "from": replace(&mut pull.title, title.to_owned()) } } })
        });
    }

    pub fn description(&self) -> String {
        self.repo.state().pulls[&self.number].body.clone().unwrap_or_default()
    }

    pub fn edit_description(&self, text: &str) {
        self.change("edited", |pull| {
            let before = pull.body.replace(text.to_owned()).unwrap_or_default();
            json!({ "changes": { "body": { "from": before } } })
        });
    }

    pub fn label(&self, name: &str) {
        let label = self.repo.state().label_json(name);
        self.change("labeled", |pull| {
            pull.labels.push(name.to_owned());
            json!({ "label": label })
        });
    }

    pub fn unlabel(&self, name: &str) {
        let label = self.repo.state().label_json(name);
        self.change("unlabeled", |pull| {
            pull.labels.retain(|other| other != name);
            json!({ "label": label })
        });
    }

    pub fn mark_ready(&self) {
        self.set("ready_for_review", |pull| pull.draft = false);
    }

    pub fn mark_draft(&self) {
        self.set("converted_to_draft", |pull| pull.draft = true);
    }

    pub fn close(&self) {
        self.set("closed", |pull| pull.open = false);
    }

    pub fn reopen(&self) {
        self.set("reopened", |pull| pull.open = true);
    }

    /// From now on the head has no repository.
    pub fn delete_fork(&self) {
        self.repo
            .state()
            .pulls
            .entry(self.number)
            .and_modify(|pull| pull.origin = Origin::DeletedFork);
    }

    pub fn comment(&self, author: &str, body: &str) -> CommentId {
        self.repo.state().add_comment(self.number, author, body, None).id
    }

    /// `root` is the thread's first comment.
    pub fn reply(&self, root: CommentId, author: &str, body: &str) -> CommentId {
        let reply = self.repo.state().add_reply(self.number, root, author, body);
        reply.expect("the first comment of a thread").id
    }

    /// Starts a person's thread on a line of the head.
    pub fn comment_on_line(&self, author: &str, path: &str, line: u64, body: &str) -> CommentId {
        let (commit, mut repo) = (self.head(), self.repo.state());
        let review = repo.add_review(self.number, author, &commit, "COMMENTED", "").id;
        let (path, side) = (path.to_owned(), "RIGHT".to_owned());
        let place = Place { path, side, start_line: None, line, commit, review, reply_to: None };
        repo.add_comment(self.number, author, body, Some(place)).id
    }

    /// As anyone with write access can.
    pub fn edit_comment(&self, id: CommentId, body: &str) {
        self.repo.state().comment_mut(id).expect("a comment").body = body.to_owned();
    }

    pub fn delete_comment(&self, id: CommentId) {
        let mut repo = self.repo.state();
        let comment = repo.comments.extract_if(.., |comment| comment.id == id).next();
        repo.announce_comment(&comment.expect("a comment"), json!({ "action": "deleted" }));
    }

    /// Presses "Re-run" on the head's deciding check.
    pub fn rerun_check(&self, sender: &str) {
        let (check, repo) = (self.check().expect("a check to re-run"), self.repo.state());
        let fields = json!({ "action": "rerequested", "check_run": repo.check_json(&check) });
        repo.announce("check_run", sender, fields);
    }

    /// Presses "Re-run all checks".
    pub fn rerun_suite(&self, sender: &str) {
        let (check, repo) = (self.check().expect("a check to re-run"), self.repo.state());
        let fields = json!({ "action": "rerequested", "check_suite": repo.suite_json(&check) });
        repo.announce("check_suite", sender, fields);
    }

    /// Leaves a review of the App's that was begun and never submitted.
    pub fn leave_pending_review(&self, body: &str) {
        let head = self.head();
        self.repo.state().add_review(self.number, FakeGithub::BOT, &head, "PENDING", body);
    }

    /// Oldest first, without the empty reviews that replies come in.
    pub fn reviews(&self) -> Vec<PostedReview> {
        let mut reviews = self.repo.state().reviews.clone();
        reviews.retain(|review| {
            review.number == self.number && !(review.state == "COMMENTED" && review.body.is_empty())
        });
        reviews
    }

    /// Everyone's comments in the conversation, oldest first.
    pub fn comments(&self) -> Vec<PostedComment> {
        self.comments_where(|comment| comment.place.is_none())
    }

    /// The App's comments in the conversation, oldest first.
    pub fn bot_comments(&self) -> Vec<PostedComment> {
        self.comments_where(|comment| comment.place.is_none() && comment.author == FakeGithub::BOT)
    }

    pub fn threads(&self) -> Vec<Thread> {
        let thread = |first: PostedComment| {
            let place = first.place.clone().filter(|place| place.reply_to.is_none())?;
            let replies = self.comments_where(|comment| {
                comment.place.as_ref().is_some_and(|place| place.reply_to == Some(first.id))
            });
            Some(Thread { place, first, replies })
        };
        self.comments_where(|_| true).into_iter().filter_map(thread).collect()
    }

    /// The App's reactions to a comment of either kind.
    pub fn reactions(&self, comment: CommentId) -> Vec<String> {
        self.repo.state().comment_mut(comment).expect("a comment").reactions.clone()
    }

    /// Every run on the head, oldest first.
    pub fn checks(&self) -> Vec<PostedCheck> {
        self.repo.checks(&self.head())
    }

    /// The run that decides the head.
    pub fn check(&self) -> Option<PostedCheck> {
        self.repo.check(&self.head())
    }

    fn comments_where(&self, wanted: impl Fn(&PostedComment) -> bool) -> Vec<PostedComment> {
        let comments = &self.repo.state().comments;
        comments.iter().filter(|one| one.number == self.number && wanted(one)).cloned().collect()
    }

    fn set(&self, action: &str, edit: impl FnOnce(&mut Pull)) {
        self.change(action, |pull| {
            edit(pull);
            json!({})
        });
    }

    /// `edit` returns the fields that only this action's event has.
    fn change(&self, action: &str, edit: impl FnOnce(&mut Pull) -> Value) {
        let mut repo = self.repo.state();
        let now = repo.site.now();
        let pull = repo.pulls.get_mut(&self.number).expect("a pull request is never forgotten");
        pull.updated_at = now;
        let fields = edit(pull).fill("action", action);
        repo.announce_pull(self.number, fields);
    }
}
