//! The GitHub side of a command: who may give one, and how it is answered.

use domain::{Asker, CommentRef, FindingId, Origin};
use github::Error;

use crate::Pull;
use crate::text::marker;

/// Why a writer's command was not carried out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    NoReason,
    NoSuchFinding,
    NothingToWaive,
    HeadMoved,
}

impl Pull {
    pub async fn can_write(&self, user: &Asker) -> Result<bool, Error> {
        self.repo.permission(&user.login).await
    }

    pub async fn acknowledge(&self, origin: Origin) {
        if let Err(error) = self.repo.react(origin.comment).await {
            tracing::warn!(%error, "could not acknowledge a command");
        }
    }

    pub async fn refuse(&self, origin: Origin, refusal: Refusal) {
        let body = match refusal {
            Refusal::NoReason => {
                "Please give a reason, for whoever reads this later: `/review dismiss ID REASON` \
                 or `/review waive REASON`."
            }
            Refusal::NoSuchFinding => {
                "I could not tell which finding you mean. Use `/review dismiss ID REASON` with an \
                 id from the summary, or reply in the finding's own thread."
            }
            Refusal::NothingToWaive => {
                "There is nothing to waive: only a skipped, partial or failed review of the \
                 current commit can be. For a finding, use `/review dismiss ID REASON`."
            }
            Refusal::HeadMoved => {
                "A new commit arrived around the time of this command, which covers one commit \
                 only. Please look at the new one and comment again."
            }
        };
        let sent = match origin.comment {
            CommentRef::Thread(id) => {
                self.repo.reply(self.number, origin.reply_to.unwrap_or(id), body).await.map(drop)
            }
            CommentRef::Conversation(_) => {
                self.repo.create_comment(self.number, body).await.map(drop)
            }
        };
        if let Err(error) = sent {
            tracing::warn!(%error, "could not answer a command");
        }
    }

    /// The finding whose thread a comment replies to. Only our own comments can name one.
    pub async fn finding_of_thread(&self, origin: Origin) -> Result<Option<FindingId>, Error> {
        let Some(first) = origin.reply_to else { return Ok(None) };
        match self.repo.review_comment(first).await {
            Ok(first) => Ok(marker::findings_in(&first.body).next().filter(|_| first.ours)),
            Err(Error::NotFound) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
