//! Messages between processes, over `LISTEN` and `NOTIFY`.
//!
//! Postgres keeps nothing for a listener that is away, so a message is only a hint to read rows.
//!
//! Invariant: a listener that may have missed a message is told so, once it is listening again.

use std::time::Duration;

use sqlx::PgPool;
use sqlx::postgres::PgListener;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use crate::{Db, GlobalTx, Result};

const RECONNECT_DELAY: Duration = Duration::from_millis(500);

/// Sends `payload`, of less than 8,000 bytes, when the transaction commits.
pub async fn notify(tx: &mut GlobalTx, channel: &str, payload: &str) -> Result<()> {
    sqlx::query!("SELECT FROM pg_notify($1, $2)", channel, payload).execute(tx.conn()).await?;
    Ok(())
}

impl Db {
    /// Hears all that is sent after this returns, on a connection outside the pool.
    pub async fn listen(&self, channel: &'static str) -> Result<Listener> {
        let pool = self.side_pool("");
        let subscription = subscribe(&pool, channel).await?;
        let (sender, heard) = mpsc::channel(256);
        let relay = tokio::spawn(relay(pool, channel, subscription, sender));
        Ok(Listener { heard, _relay: AbortOnDropHandle::new(relay) })
    }
}

pub struct Listener {
    heard: mpsc::Receiver<Heard>,
    _relay: AbortOnDropHandle<()>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Heard {
    Payload(String),
    /// The connection was lost and is back. Messages may have been missed.
    Gap,
}

impl Listener {
    /// Waits for the next message. Cancelling the wait loses none.
    pub async fn next(&mut self) -> Heard {
        match self.heard.recv().await {
            Some(heard) => heard,
            // The relay ends before its listener only when the runtime is shutting down.
            None => std::future::pending().await,
        }
    }

    pub(crate) fn discard_backlog(&mut self) {
        while self.heard.try_recv().is_ok() {}
    }
}

async fn relay(
    pool: PgPool,
    channel: &'static str,
    mut subscription: PgListener,
    sender: mpsc::Sender<Heard>,
) {
    loop {
        let heard = if let Ok(Some(message)) = subscription.try_recv().await {
            Heard::Payload(message.payload().to_owned())
        } else {
            drop(subscription);
            subscription = resubscribe(&pool, channel).await;
            Heard::Gap
        };
        if sender.send(heard).await.is_err() {
            return;
        }
    }
}

async fn resubscribe(pool: &PgPool, channel: &str) -> PgListener {
    loop {
        match subscribe(pool, channel).await {
            Ok(subscription) => return subscription,
            Err(error) => tracing::warn!(%error, channel, "cannot listen to the database"),
        }
        tokio::time::sleep(RECONNECT_DELAY).await;
    }
}

async fn subscribe(pool: &PgPool, channel: &str) -> Result<PgListener> {
    let mut subscription = PgListener::connect_with(pool).await?;
    subscription.eager_reconnect(false);
    subscription.listen(channel).await?;
    Ok(subscription)
}
