//! Why a pull request needs a worker's attention.
//!
//! Requests are rows, and a job only wakes a worker to read them, so none is
//! lost when jobs are merged, repeated or cut short.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::{Command, CommentId, Target, Trigger};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Request {
    /// Its head, base or state may have changed. The hint is a claim, possibly a stale one.
    Changed {
        hint: Option<Target>,
    },
    /// A re-run button. GitHub's names who pressed it; ours has checked already.
    Rerun {
        by: Option<Asker>,
    },
    Command(Given),
    /// Its description is empty, and the settings say to fill it.
    Describe,
    /// Another pull request with the same head has a new result.
    Restate,
    /// A person resolved a thread, or undid that. GitHub's API says which, and who.
    ThreadsChanged,
    /// An App's comment was deleted, which may be our summary.
    Deleted {
        comment: CommentId,
    },
    /// The merge queue waits for our check on this commit of its own.
    Queued {
        head: crate::Sha,
    },
}

impl Request {
    /// Who must be allowed to command before this counts.
    pub fn asker(&self) -> Option<&Asker> {
        match self {
            Self::Rerun { by } => by.as_ref(),
            other => other.given().map(|given| &given.by),
        }
    }

    pub fn given(&self) -> Option<&Given> {
        match self {
            Self::Command(given) => Some(given),
            _ => None,
        }
    }

    /// The kind of review that this calls for, if any.
    pub fn trigger(&self) -> Option<Trigger> {
        match self {
            Self::Changed { .. } => Some(Trigger::Automatic),
            Self::Rerun { .. } => Some(Trigger::Rerun),
            Self::Command(Given { command: Command::Review | Command::Steer { .. }, .. }) => {
                Some(Trigger::Command)
            }
            _ => None,
        }
    }
}

/// A command, with who gave it and where.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Given {
    pub command: Command,
    pub by: Asker,
    pub origin: Origin,
}

/// The GitHub account behind a request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Asker {
    pub login: String,
    pub is_bot: bool,
}

/// The comment that gave a command.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub comment: CommentRef,
    /// The first comment of its thread.
    pub reply_to: Option<CommentId>,
    /// It is on an issue, and there is no pull request.
    pub on_issue: bool,
    /// By GitHub's clock.
    pub created_at: DateTime<Utc>,
}

/// GitHub numbers the two kinds of comment apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommentRef {
    Conversation(CommentId),
    Thread(CommentId),
}

impl CommentRef {
    pub fn id(self) -> CommentId {
        let (Self::Conversation(id) | Self::Thread(id)) = self;
        id
    }
}
