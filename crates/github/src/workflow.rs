//! GitHub as a job in a workflow sees it: the job's own token, and the event that started it.
//!
//! Every workflow in a repository posts as one bot, so the author does not say whose a comment is.
//!
//! Invariant: all that a job posts ends with its name, and only what does is taken for its own.

use chrono::{DateTime, Utc};
use domain::{CommentId, CommentRef, Repository, Sha};
use secrecy::SecretString;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::repo::{WireComment, WireRepository, WithId};
use crate::webhook::{self, Activity};
use crate::{Error, NewCommentEvent, Result, User};

pub(crate) const BOT: &str = "github-actions[bot]";
const TAG: &str = "<!-- plumbline:job";

#[derive(Clone)]
pub struct Job {
    pub token: SecretString,
    /// Empty for a repository's only Plumbline job. It must be fit for an HTML comment.
    pub name: String,
}

impl Job {
    pub(crate) fn tag(&self) -> String {
        format!("\n\n{TAG} {} -->", self.name)
    }

    /// `body` without its tag, if it has this job's.
    pub(crate) fn untagged<'a>(&self, body: &'a str) -> Option<&'a str> {
        body.trim_end().strip_suffix(self.tag().trim_start()).map(str::trim_end)
    }
}

/// What started a workflow run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    pub repository: Repository,
    /// Of the pull request or the issue.
    pub number: u64,
    pub on_issue: bool,
    /// Whether GitHub, unless told otherwise, gives this run no secrets and no right to write.
    pub from_fork: bool,
    pub happening: Happening,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Happening {
    Comment(NewCommentEvent),
    /// The text of a new review or issue, as if it were a comment in the conversation.
    Text(NewCommentEvent),
    /// The merge queue wants a check on this commit.
    Queued(Sha),
    Other,
}

impl Event {
    /// `None` for an event that is about no pull request or issue.
    pub fn parse(name: &str, json: &[u8]) -> Result<Option<Self>> {
        let Payload { action, repository, pull_request, issue, comment, review } =
            serde_json::from_slice(json)?;
        let missing = || Error::Unexpected(format!("a {name} event that names no repository"));
        let about = |number, on_issue, from_fork, happening| {
            let repository = repository.clone().ok_or_else(missing)?.into();
            Ok(Some(Self { repository, number, on_issue, from_fork, happening }))
        };
        let (number, on_issue) = match (&pull_request, &issue) {
            (Some(pull), _) => (pull.number, false),
            (_, Some(issue)) => (issue.number, issue.pull_request.is_none()),
            _ => {
                return match webhook::Event::parse(name, "application/json", json)?.activity {
                    Activity::Queued { number, head } => {
                        about(number, false, false, Happening::Queued(head))
                    }
                    _ => Ok(None),
                };
            }
        };
        let said = |comment: WireComment, kind| {
            Happening::Comment(NewCommentEvent { on_issue, ..comment.into_event(number, kind) })
        };
        let happening = match (name, action.as_deref().unwrap_or_default()) {
            ("issue_comment", "created") => {
                comment.map(|it| said(it, CommentRef::Conversation as fn(_) -> _))
            }
            ("pull_request_review_comment", "created") => {
                comment.map(|it| said(it, CommentRef::Thread))
            }
            ("pull_request_review", "submitted") => {
                review.and_then(|it| it.happening(number, false))
            }
            ("issues", "opened") => issue.and_then(|it| it.text.happening(number, true)),
            _ => None,
        };
        let is_fork = pull_request.is_some_and(|pull| pull.head.repo != pull.base.repo);
        let from_fork = is_fork && name != "pull_request_target";
        about(number, on_issue, from_fork, happening.unwrap_or(Happening::Other))
    }
}

#[derive(Deserialize)]
struct Payload {
    action: Option<String>,
    repository: Option<WireRepository>,
    pull_request: Option<Pull>,
    issue: Option<Issue>,
    comment: Option<WireComment>,
    review: Option<Text>,
}

#[derive(Deserialize)]
struct Pull {
    number: u64,
    head: Branch,
    base: Branch,
}

#[derive(Deserialize)]
struct Branch {
    repo: Option<WithId<i64>>,
}

#[derive(Deserialize)]
struct Issue {
    number: u64,
    pull_request: Option<IgnoredAny>,
    #[serde(flatten)]
    text: Text,
}

#[derive(Deserialize)]
struct Text {
    id: CommentId,
    user: User,
    body: Option<String>,
    #[serde(alias = "submitted_at")]
    created_at: Option<DateTime<Utc>>,
}

impl Text {
    fn happening(self, number: u64, on_issue: bool) -> Option<Happening> {
        Some(Happening::Text(NewCommentEvent {
            number,
            on_issue,
            comment: CommentRef::Conversation(self.id),
            reply_to: None,
            author: self.user,
            body: self.body?,
            created_at: self.created_at?,
        }))
    }
}
