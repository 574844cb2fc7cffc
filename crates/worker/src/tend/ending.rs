//! The ways an attempt ends: published or withdrawn.

use std::mem::take;

use chrono::Utc;
use domain::{Outcome, Report, Request, ReviewSettings, Sha, Sibling};
use pull::{Posts, Publication, Published};
use store::requests::{self, Waiting};
use store::reviews::{self, Review, Stage};
use store::{TenantTx, pulls};

use super::Turn;
use crate::lease::Stop;

impl Turn<'_> {
    /// Posts the latest attempt's saved outcome.
    pub(super) async fn publish(&mut self) -> Result<(), Stop> {
        let Some(review @ Review { report: Some(report), .. }) = &self.latest else {
            return Ok(());
        };
        let siblings = self.siblings(&review.target.head).await?;
        let mut posts = Posts { updates: take(&mut self.updates), ..self.posts(review) };
        let link = self.link(review);
        let publication = Publication {
            review: review.id,
            target: &review.target,
            report,
            ledger: &mut self.state.ledger,
            posts: &mut posts,
            siblings: &siblings,
            link: link.as_deref(),
        };
        let lease = self.lease;
        let published =
            Box::pin(self.pull.publish(publication, || async { lease.renew().await.is_ok() }))
                .await;
        self.remember(posts);

        let mut tx = match published? {
            Published::Withheld => return self.withdraw().await,
            Published::Done => self.lease.begin().await?,
            Published::Overtaken => {
                let mut tx = self.lease.begin().await?;
                self.inbox.add_change(&mut tx).await?;
                tx
            }
        };
        self.answer_asks(&mut tx).await?;
        self.finish(tx).await
    }

    /// Ends an attempt whose head has moved on. What people asked for passes to the next.
    pub(super) async fn withdraw(&mut self) -> Result<(), Stop> {
        let Some(review) = self.latest.as_ref().filter(|review| review.stage != Stage::Amending)
        else {
            return self.finish(self.lease.begin().await?).await;
        };
        let mut posts = Posts { updates: take(&mut self.updates), ..self.posts(review) };
        self.lease.renew().await?;
        self.pull.withdraw(review.id, &review.target, &mut self.state.ledger, &mut posts).await?;
        self.remember(posts);
        self.end_as(Outcome::Superseded);
        let mut tx = self.lease.begin().await?;
        self.inbox.add_change(&mut tx).await?;
        self.finish(tx).await
    }

    /// Answers a sibling's news with a new check run. `current` says that we have a result to state.
    pub(super) async fn restate(&mut self, current: bool) -> Result<(), Stop> {
        let is_restate = |waiting: &Waiting| waiting.request == Request::Restate;
        if let Some(review @ Review { report: Some(report), stage: Stage::Finished, .. }) =
            &self.latest
            && current
            && self.inbox.iter().any(is_restate)
        {
            let mut posts = self.posts(review);
            let link = self.link(review);
            let publication = Publication {
                review: review.id,
                target: &review.target,
                report,
                siblings: &self.siblings(&review.target.head).await?,
                ledger: &mut self.state.ledger,
                posts: &mut posts,
                link: link.as_deref(),
            };
            self.pull.restate(publication).await?;
            let review = Review { check: posts.check, ..review.clone() };
            let mut tx = self.lease.begin().await?;
            reviews::save(&mut tx, &self.state, &review).await?;
            tx.commit().await?;
        }
        self.inbox.finish(is_restate).await
    }

    pub(super) fn posts(&self, review: &Review) -> Posts {
        let (summary, in_doubt) = (self.state.summary, self.in_doubt);
        Posts { check: review.check, summary, in_doubt, ..Posts::default() }
    }

    /// Its own transaction, which holds no lock of ours while it takes theirs.
    pub(super) async fn tell_siblings(&self, head: &Sha) -> Result<(), Stop> {
        for sibling in self.siblings(head).await? {
            let mut tx = self.lease.db.tenant(self.lease.held.org).await?;
            requests::send(&mut tx, self.state.repository.id, sibling.number, &Request::Restate)
                .await?;
            tx.commit().await?;
        }
        Ok(())
    }

    async fn siblings(&self, head: &Sha) -> Result<Vec<Sibling>, Stop> {
        let mut tx = self.lease.db.tenant(self.lease.held.org).await?;
        let mut all = pulls::at_head(&mut tx, self.state.repository.id, head).await?;
        tx.commit().await?;
        all.retain(|other| other.number != self.state.number);
        Ok(all)
    }

    pub(super) fn remember(&mut self, posts: Posts) {
        (self.state.summary, self.in_doubt) = (posts.summary, posts.in_doubt);
        self.updates = posts.updates;
        if let Some(review) = &mut self.latest {
            review.check = posts.check;
        }
    }

    pub(super) fn end_as(&mut self, outcome: Outcome) {
        let Some(review) = &mut self.latest else { return };
        match &mut review.report {
            Some(report) => report.end_as(outcome),
            none => {
                let (head, settings) = (&review.target.head, ReviewSettings::default());
                *none = Some(Report::unread(outcome, head, &self.state.ledger, &settings));
            }
        }
    }

    async fn answer_asks(&mut self, tx: &mut TenantTx) -> Result<(), Stop> {
        let Some(review) = self.latest.as_ref().filter(|review| review.stage == Stage::Publishing)
        else {
            return Ok(());
        };
        self.inbox.finish_in(tx, |one| one.review == Some(review.id)).await
    }

    pub(super) async fn finish(&mut self, mut tx: TenantTx) -> Result<(), Stop> {
        let Some(review) = self.latest.as_mut().filter(|review| review.stage != Stage::Finished)
        else {
            return Ok(tx.commit().await?);
        };
        let first_time = std::mem::replace(&mut review.stage, Stage::Finished) != Stage::Amending;
        reviews::save(&mut tx, &self.state, review).await?;
        tx.commit().await?;
        if let Some(report) = review.report.as_ref().filter(|_| first_time) {
            let (outcome, usage) = (&report.result.outcome, &report.result.usage);
            let took = (Utc::now() - review.started_at).to_std().unwrap_or_default();
            self.worker.config.metrics.record(&report.result, took);
            tracing::info!(
                review = %review.id,
                outcome = outcome.name(),
                reason = outcome.reason(),
                findings = report.result.findings.len(),
                tokens = usage.tokens.total(),
                ms = took.as_millis() as u64,
                "ended an attempt"
            );
        }
        let head = review.target.head.clone();
        self.tell_siblings(&head).await
    }
}
