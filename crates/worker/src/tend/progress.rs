//! Saves how far a review has come, for its page in the console.
//!
//! Invariant: a review never waits for this or fails by it, and a quick one writes nothing.

use std::time::Duration;

use domain::{Progress, ReviewId};
use store::reviews;
use tokio::sync::watch;

use crate::lease::{Lease, Stop};

const PACE: Duration = Duration::from_secs(1);

pub struct Reporter<'a> {
    lease: &'a Lease,
    review: ReviewId,
    latest: watch::Sender<Progress>,
}

impl<'a> Reporter<'a> {
    pub fn new(lease: &'a Lease, review: ReviewId) -> Self {
        Self { lease, review, latest: watch::Sender::default() }
    }

    pub fn tell(&self, progress: Progress) {
        self.latest.send_replace(progress);
    }

    pub fn subscribe(&self) -> watch::Receiver<Progress> {
        self.latest.subscribe()
    }

    /// Runs `work`, and meanwhile saves the latest of what it tells.
    pub async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        let mut told = self.subscribe();
        let saving = async {
            loop {
                tokio::time::sleep(PACE).await;
                let progress = told.borrow_and_update().clone();
                save(self.lease, self.review, &progress).await;
                told.changed().await.expect("the reporter holds the sender");
            }
        };
        tokio::select! {
            done = work => done,
            never = saving => never,
        }
    }
}

pub async fn save(lease: &Lease, review: ReviewId, progress: &Progress) {
    let write = async {
        let mut tx = lease.begin().await?;
        reviews::set_progress(&mut tx, review, progress).await?;
        Ok::<_, Stop>(tx.commit().await?)
    };
    if let Err(error) = write.await {
        tracing::warn!(%error, "could not save a review's progress");
    }
}
