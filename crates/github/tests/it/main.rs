//! The client against the stand-in, and the stand-in against GitHub's own description.

mod auth;
mod checks;
mod comments;
mod conformance;
mod description;
mod people;
mod pulls;
mod retries;
mod reviews;
mod stand_in;
mod threads;
mod webhooks;

use domain::stance::ReviewEvent;
use domain::verdict::Conclusion;
use domain::{Anchor, Side};
use github::{Check, NewComment, NewReview, Repo};
use testkit::{FakeGithub, FakePull, FakeRepo};

/// `acme/shop` with one pull request, whose `a.txt` has the hunks 2–8 and 27–33.
struct Scene {
    github: FakeGithub,
    repo: FakeRepo,
    pull: FakePull,
    client: Repo,
}

impl Scene {
    async fn start() -> Self {
        let github = FakeGithub::start().await;
        let before: String = (1..=40).map(|line| format!("line {line}\n")).collect();
        let after = before.replace("line 5\n", "five\n").replace("line 30\n", "thirty\n");
        let repo = github.create_repo("acme/shop", [("a.txt", before)]);
        let (pull, client) = (repo.open_pull([("a.txt", after)]), repo.client());
        Self { github, repo, pull, client }
    }

    fn review(&self, comments: impl Into<Vec<NewComment>>) -> NewReview {
        let (commit, event) = (self.pull.head(), ReviewEvent::Comment);
        NewReview { commit, event, body: "A review".into(), comments: comments.into() }
    }

    fn count(&self, pattern: &str) -> usize {
        self.github.requests(pattern).len()
    }

    fn statuses(&self, pattern: &str) -> Vec<u16> {
        self.github.requests(pattern).iter().map(|exchange| exchange.status).collect()
    }
}

fn on_lines(start: u32, end: u32) -> NewComment {
    let anchor = Anchor { start, end };
    NewComment { path: "a.txt".into(), side: Side::New, anchor, body: "A finding".into() }
}

fn check(conclusion: Option<Conclusion>) -> Check {
    Check { conclusion, title: "A title".into(), summary: "A summary".into(), details_url: None }
}

#[track_caller]
fn assert_says<T>(outcome: github::Result<T>, words: &str) -> github::Error {
    let error = outcome.err().expect("an error");
    assert!(error.to_string().contains(words), "{error:?} does not say {words:?}");
    error
}
