//! What happens to a result after it is published: it goes stale, its threads are resolved, its
//! summary is deleted, or its pull request is queued and closed.

use domain::{Request, SkipKind, Trigger};
use pull::{Prepared, PullRequest};
use store::requests::Waiting;
use store::reviews::{self, Review, Stage};
use store::{findings, pulls};

use super::{Turn, is_change};
use crate::lease::Stop;

impl Turn<'_> {
    /// Takes back what would let a changed pull request be merged, before any review of it.
    pub(super) async fn outdate(&mut self, now: &PullRequest) -> Result<(), Stop> {
        if self.pull.withdraw_stale_approval(now, &mut self.state.ledger).await? {
            let mut tx = self.lease.begin().await?;
            pulls::save(&mut tx, &self.state).await?;
            tx.commit().await?;
        }
        let Some(Review { target, check: Some(check), report: Some(report), .. }) = &self.latest
        else {
            return Ok(());
        };
        let is_ready = report.result.outcome.is_skipped_for(SkipKind::Draft) && !now.draft;
        if now.open
            && now.head == target.head
            && (is_ready || now.base_ref != target.base_ref)
            && !report.conclusion(&self.state.ledger).blocks()
            && self.state.seen != Some(crate::reconcile::seen(now))
        {
            self.pull.outdate_check(*check).await?;
        }
        Ok(())
    }

    /// Most deleted comments are another App's, and need no call.
    pub(super) async fn ignore_other_deletions(&mut self) -> Result<(), Stop> {
        let summary = self.state.summary;
        let is_other = |one: &Waiting| matches!(one.request, Request::Deleted { comment } if Some(comment) != summary);
        self.inbox.finish(is_other).await
    }

    /// Takes in resolved threads and a deleted summary. Returns whether to publish again.
    pub(super) async fn take_in_edits(&mut self, current: bool) -> Result<bool, Stop> {
        let is_deletion = |one: &Waiting| matches!(one.request, Request::Deleted { .. });
        let is_threads = |one: &Waiting| one.request == Request::ThreadsChanged;
        // Asking for a review also makes up for a webhook that never came.
        let looks =
            self.inbox.iter().any(is_threads) || self.inbox.trigger() > Some(Trigger::Automatic);
        let before = self.state.ledger.told.clone();
        let changed = (looks && self.pull.hear_threads(&mut self.state.ledger).await?)
            || self.inbox.iter().any(is_deletion);
        if changed || self.state.ledger.told != before {
            let mut tx = self.lease.begin().await?;
            if let Some(review) = &mut self.latest {
                if changed && current && review.stage == Stage::Finished {
                    review.stage = Stage::Amending;
                }
                reviews::save(&mut tx, &self.state, review).await?;
            }
            tx.commit().await?;
        }
        self.inbox.finish(|one| is_deletion(one) || is_threads(one)).await?;
        Ok(changed)
    }

    /// For when no review is due. `current` says that the latest attempt is for today's head.
    pub(super) async fn answer_for_head(
        &mut self,
        prepared: &Prepared<'_>,
        current: bool,
    ) -> Result<(), Stop> {
        let now = &prepared.pull_request;
        if prepared.settings.labels && !current {
            self.pull.label(now, None).await;
        }
        let latest = self.latest.as_ref().filter(|_| current);
        let report = latest.and_then(|review| review.report.as_ref());
        let verdict = report.map(|report| report.conclusion(&self.state.ledger));
        let link = latest.and_then(|review| self.link(review));
        for waiting in self.inbox.iter() {
            if let Request::Queued { head } = &waiting.request
                && (verdict.is_some() || prepared.is_automatic())
            {
                self.pull.answer_queue(head, &now.head, verdict, link.as_deref()).await?;
            }
        }
        self.inbox.finish(|one| matches!(one.request, Request::Queued { .. })).await
    }

    /// The last word on each finding: people's reactions, and whether it was merged unfixed.
    pub(super) async fn close_findings(&mut self, now: &PullRequest) -> Result<(), Stop> {
        let Some(review) = self.latest.as_ref().filter(|_| self.inbox.iter().any(is_change)) else {
            return Ok(());
        };
        self.pull.count_reactions(&mut self.state.ledger).await?;
        let mut tx = self.lease.begin().await?;
        pulls::save(&mut tx, &self.state).await?;
        findings::record(&mut tx, &self.state, review).await?;
        if now.merged {
            findings::set_merged(&mut tx, self.state.id).await?;
        }
        Ok(tx.commit().await?)
    }
}
