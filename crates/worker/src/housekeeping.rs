//! The hosted workspace's own jobs: sending mail, and clearing away what has run out.
//!
//! Mail has slots of its own, so a reset link never waits behind a backlog of reviews.

use std::time::Duration;

use accounts::mail::{self, Mailer};
use domain::Clock;
use store::Db;
use store::jobs::Queue;
use tokio_util::sync::CancellationToken;

const LETTERS_AT_ONCE: usize = 4;
const PRUNE_EVERY: Duration = Duration::from_secs(3600);

pub async fn keep_house(db: &Db, mailer: Mailer, shutdown: CancellationToken) -> store::Result<()> {
    let deliver = move |job, attempt| mail::deliver(mailer.clone(), job, attempt);
    let letters = Queue::new(db, LETTERS_AT_ONCE).handle(deliver);
    tokio::join!(letters.run(shutdown.clone()), shutdown.run_until_cancelled(keep_pruning(db))).0
}

async fn keep_pruning(db: &Db) {
    loop {
        if let Err(error) = accounts::prune(db, &Clock::default()).await {
            tracing::warn!(%error, "could not clear away expired sessions and links");
        }
        tokio::time::sleep(PRUNE_EVERY).await;
    }
}
