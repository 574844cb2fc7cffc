//! Ends the work on a pull request that we may no longer read or write.
//!
//! Invariant: a check that we opened is closed, unless GitHub refuses that too.

use domain::{FailureKind, Outcome, Target, Trigger};
use store::leases::Release;
use store::reviews::{self, Stage};
use store::{organizations, pulls};

use super::Turn;
use crate::lease::Stop;

impl Turn<'_> {
    pub(super) async fn give_up(&mut self, why: &str) -> Result<Release, Stop> {
        tracing::warn!(why, "gave up on a pull request");
        self.close_check().await?;
        let mut tx = self.lease.begin().await?;
        if let Some((target, trigger)) = self.unanswered() {
            self.latest =
                Some(reviews::start(&mut tx, &self.state, target, trigger, ("", "")).await?);
        }
        self.inbox.finish_in(&mut tx, |_| true).await?;
        if self.stage() == Stage::Running {
            self.end_as(Outcome::Failed(FailureKind::Github.because(why)));
        }
        if let Some(review) = self.latest.as_mut().filter(|review| review.stage != Stage::Finished)
        {
            review.unpublished = Some(why.to_owned());
        }
        self.finish(tx).await?;
        Ok(Release::Done)
    }

    /// One that GitHub does not find counts as closed, or every poll would miss it and ask again.
    /// If it is listed as open after all, the poll brings it back.
    pub(super) async fn give_up_on_missing(&mut self, why: &str) -> Result<Release, Stop> {
        let mut tx = self.lease.begin().await?;
        pulls::set_closed(&mut tx, self.state.id).await?;
        tx.commit().await?;
        self.give_up(why).await
    }

    /// A deleted organization leaves no rows for a next turn to go by.
    pub(super) async fn leave_if_deleted(&self) -> Result<(), Stop> {
        let org =
            organizations::find(&mut self.lease.db.tenant(self.lease.held.org).await?).await?;
        if org.is_none() { self.close_check().await } else { Ok(()) }
    }

    /// The review that was called for, to be put on record as failed. Each head is so once, unless
    /// a person asks again.
    fn unanswered(&self) -> Option<(Target, Trigger)> {
        let trigger = self.inbox.trigger().filter(|_| self.stage() == Stage::Finished)?;
        let target = self.inbox.hint().or(self.state.seen.as_ref().map(|seen| &seen.target))?;
        let is_on_record = self.latest.as_ref().is_some_and(|review| review.target == *target);
        (trigger > Trigger::Automatic || !is_on_record).then(|| (target.clone(), trigger))
    }

    async fn close_check(&self) -> Result<(), Stop> {
        let Some(review) = self.latest.as_ref().filter(|review| review.stage != Stage::Finished)
        else {
            return Ok(());
        };
        match self.pull.abandon(review.id, &review.target.head, self.posts(review)).await {
            Err(error) if error.is_transient() => return Err(error.into()),
            Err(error) => tracing::warn!(%error, "could not close the check"),
            Ok(()) => {}
        }
        Ok(())
    }
}
