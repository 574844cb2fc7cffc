//! A review thread is its first comment and the replies to that.

use domain::CommentId;
use serde_json::{Value, json};

use super::fields::Fields;
use super::state::{PostedComment, Repo};

impl Repo {
    /// The first comment, then its replies.
    pub fn thread(&self, root: CommentId) -> impl Iterator<Item = &PostedComment> {
        self.comments.iter().filter(move |comment| {
            comment.place.as_ref().is_some_and(|place| place.reply_to.unwrap_or(comment.id) == root)
        })
    }

    /// Returns the thread's first comment. Doing what is done already changes nothing.
    pub fn set_resolved(&mut self, root: CommentId, by: &str, resolved: bool) -> PostedComment {
        let first = self.comment_mut(root).expect("the first comment of a thread");
        if first.resolved_by.is_some() == resolved {
            return first.clone();
        }
        first.resolved_by = resolved.then(|| by.to_owned());
        let first = first.clone();
        let comments: Value = self.thread(root).map(|one| self.comment_json(one)).collect();
        let fields =
            json!({ "thread": { "node_id": format!("PRRT_{root}"), "comments": comments } })
                .fill("action", if resolved { "resolved" } else { "unresolved" })
                .fill("pull_request", self.pull_json(&self.pulls[&first.number]));
        self.announce("pull_request_review_thread", by, fields);
        first
    }
}

impl PostedComment {
    pub(super) fn is_root(&self) -> bool {
        self.place.as_ref().is_some_and(|place| place.reply_to.is_none())
    }

    /// How many have reacted so, the App included.
    pub(super) fn count(&self, content: &str) -> usize {
        let by_people = self.people_reactions.iter().map(|(_, content)| content);
        self.reactions.iter().chain(by_people).filter(|given| *given == content).count()
    }
}
