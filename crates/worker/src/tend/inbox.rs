//! The requests that a turn knows of, kept in step with their rows.
//!
//! Invariant: a request that someone made is acted on only after it is accepted.

use std::collections::HashMap;

use domain::{Request, ReviewId, ReviewSettings, Target, Trigger};
use pull::Pull;
use store::TenantTx;
use store::requests::{self, Waiting};

use super::is_change;
use crate::lease::{Lease, Stop};

pub struct Inbox<'a> {
    lease: &'a Lease,
    pull: &'a Pull,
    /// Oldest first.
    waiting: Vec<Waiting>,
}

impl<'a> Inbox<'a> {
    pub fn new(lease: &'a Lease, pull: &'a Pull, waiting: Vec<Waiting>) -> Self {
        Self { lease, pull, waiting }
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn has_news(&self) -> bool {
        self.waiting.iter().any(|waiting| !waiting.accepted)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Waiting> {
        self.waiting.iter()
    }

    /// Where the newest webhook said the pull request stands.
    pub fn hint(&self) -> Option<&Target> {
        self.waiting.iter().rev().find_map(|waiting| match &waiting.request {
            Request::Changed { hint } => hint.as_ref(),
            _ => None,
        })
    }

    /// The strongest call for a review.
    pub fn trigger(&self) -> Option<Trigger> {
        self.waiting.iter().filter_map(|waiting| waiting.request.trigger()).max()
    }

    /// Reads the rows again. Returns whether a change has been announced since the last reading.
    pub async fn refresh(&mut self) -> Result<bool, Stop> {
        let mut tx = self.lease.begin().await?;
        let waiting = requests::waiting(&mut tx, self.lease.held.pull).await?;
        tx.commit().await?;
        let is_new = |one: &&Waiting| self.waiting.iter().all(|known| known.id != one.id);
        let changed = waiting.iter().filter(is_new).any(is_change);
        self.waiting = waiting;
        Ok(changed)
    }

    /// Drops what people without write access asked for. They get no answer, so that they can
    /// make us say and spend nothing.
    pub async fn turn_away_strangers(&mut self) -> Result<(), Stop> {
        Box::pin(self.drop_what_is_for_others()).await?;
        let mut can_write = HashMap::new();
        for user in self.waiting.iter().filter_map(unvetted).filter(|user| !user.is_bot) {
            if !can_write.contains_key(&user.login) {
                can_write.insert(user.login.clone(), self.pull.can_write(user).await?);
            }
        }
        self.finish(|one| {
            unvetted(one).is_some_and(|user| can_write.get(&user.login) == Some(&false))
        })
        .await
    }

    async fn drop_what_is_for_others(&mut self) -> Result<(), Stop> {
        let mut others = Vec::new();
        for one in self.waiting.iter().filter(|one| !one.accepted) {
            if let Some(given) = one.request.given()
                && !self.pull.is_addressed(given).await?
            {
                others.push(one.id);
            }
        }
        self.finish(|one| others.contains(&one.id)).await
    }

    /// Follows `turn_away_strangers`. An App has no permission to look up, so the settings decide.
    pub async fn accept(&mut self, settings: &ReviewSettings) -> Result<(), Stop> {
        let barred =
            |user: &domain::Asker| user.is_bot && !settings.allowed_bots.contains(&user.login);
        self.finish(|one| unvetted(one).is_some_and(barred)).await?;

        let heard: Vec<_> = self.waiting.iter_mut().filter(|one| unvetted(one).is_some()).collect();
        if heard.is_empty() {
            return Ok(());
        }
        let mut tx = self.lease.begin().await?;
        requests::accept(&mut tx, &Vec::from_iter(heard.iter().map(|one| one.id)), None).await?;
        tx.commit().await?;
        for one in heard {
            one.accepted = true;
            if let Some(given) = one.request.given() {
                self.pull.acknowledge(given.origin).await;
            }
        }
        Ok(())
    }

    /// Hands every call for a review to an attempt. A change is dealt with by that. What a person
    /// asked for waits until the attempt is published, in case it is superseded.
    pub async fn assign(&mut self, tx: &mut TenantTx, review: ReviewId) -> Result<(), Stop> {
        self.finish_in(tx, is_change).await?;
        self.assign_asks(tx, review, |_| true).await
    }

    /// Has an attempt answer those that `which` picks of the reviews that people asked for.
    pub async fn assign_asks(
        &mut self,
        tx: &mut TenantTx,
        review: ReviewId,
        which: fn(&Waiting) -> bool,
    ) -> Result<(), Stop> {
        let is_ask = |one: &Waiting| one.request.trigger() > Some(Trigger::Automatic);
        let asks = self.waiting.iter_mut().filter(|one| is_ask(one) && which(one));
        let ids: Vec<_> = asks
            .map(|one| {
                one.review = Some(review);
                one.id
            })
            .collect();
        Ok(requests::accept(tx, &ids, Some(review)).await?)
    }

    /// Makes sure that the pull request is looked at again.
    pub async fn add_change(&mut self, tx: &mut TenantTx) -> Result<(), Stop> {
        if !self.waiting.iter().any(is_change) {
            let change = Request::Changed { hint: None };
            self.waiting.extend(requests::add(tx, self.lease.held.pull, &change).await?);
        }
        Ok(())
    }

    /// For one whose row has been saved.
    pub fn replace(&mut self, saved: &Waiting) {
        self.waiting
            .iter_mut()
            .filter(|one| one.id == saved.id)
            .for_each(|one| one.clone_from(saved));
    }

    pub async fn finish(&mut self, which: impl Fn(&Waiting) -> bool) -> Result<(), Stop> {
        if self.waiting.iter().any(&which) {
            let mut tx = self.lease.begin().await?;
            self.finish_in(&mut tx, which).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    pub async fn finish_in(
        &mut self,
        tx: &mut TenantTx,
        which: impl Fn(&Waiting) -> bool,
    ) -> Result<(), Stop> {
        let ids: Vec<_> = self.waiting.extract_if(.., |one| which(one)).map(|one| one.id).collect();
        Ok(requests::finish(tx, &ids).await?)
    }
}

fn unvetted(waiting: &Waiting) -> Option<&domain::Asker> {
    waiting.request.asker().filter(|_| !waiting.accepted)
}
