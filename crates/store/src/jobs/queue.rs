//! Runs jobs as they fall due.
//!
//! The loop is ours, because graphile_worker's either polls once for every free slot, or claims
//! jobs ahead that a full worker then keeps from the others.
//!
//! Invariant: a job is claimed only when a slot is free to start it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::Job;
use super::shift::{Event, Shift};
use crate::{Db, Result};

const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

type Handler = Box<dyn Fn(Value, Attempt) -> BoxFuture<'static, anyhow::Result<()>> + Send + Sync>;

/// A worker's handlers. Jobs of other kinds are left for other workers.
pub struct Queue {
    pub(super) db: Db,
    pub(super) concurrency: usize,
    pub(super) spare: usize,
    grace: Duration,
    pub(super) handlers: HashMap<&'static str, Handler>,
}

/// Which try this is. One that a shutdown or a crash cut short does not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Attempt {
    /// From 1.
    pub number: i16,
    pub is_last: bool,
}

impl Queue {
    pub fn new(db: &Db, concurrency: usize) -> Self {
        Self {
            db: db.clone(),
            concurrency,
            spare: 0,
            handlers: HashMap::new(),
            grace: SHUTDOWN_GRACE,
        }
    }

    /// Keeps `spare` of the slots from tenants that hold many, for those that hold few.
    pub fn sparing(self, spare: usize) -> Self {
        Self { spare, ..self }
    }

    /// How long jobs may go on after a shutdown, in place of five seconds.
    pub fn with_grace(self, grace: Duration) -> Self {
        Self { grace, ..self }
    }

    /// An error or a panic in `handler` fails the attempt, and its text is stored and logged.
    pub fn handle<J, F>(mut self, handler: impl Fn(J, Attempt) -> F + Send + Sync + 'static) -> Self
    where
        J: Job,
        F: Future<Output = anyhow::Result<()>> + Send + 'static,
    {
        let handler = Arc::new(handler);
        let decode_and_handle = move |payload, attempt| {
            let handler = handler.clone();
            async move { handler(serde_json::from_value(payload)?, attempt).await }.boxed()
        };
        self.handlers.insert(J::NAME, Box::new(decode_and_handle));
        self
    }

    /// Works until `shutdown`, and outlasts a database that goes away for a time. Jobs that are
    /// still running when the grace after `shutdown` ends are dropped, and go back to the queue.
    pub async fn run(&self, shutdown: CancellationToken) -> Result<()> {
        let mut shift = Shift::begin(self).await?;
        while !shutdown.is_cancelled() {
            if let Err(error) = shift.fill_slots().await {
                tracing::warn!(%error, "cannot claim jobs");
            }
            shutdown.run_until_cancelled(shift.wait_for_work()).await;
        }
        shift.end(self.grace).await
    }

    /// Works until no job is due and none of its own is running.
    /// Returns the error of each attempt that failed.
    pub async fn drain(&self) -> Result<Vec<String>> {
        let mut shift = Shift::begin(self).await?;
        let mut failures = Vec::new();
        loop {
            shift.fill_slots().await?;
            if shift.is_idle() {
                shift.end(Duration::ZERO).await?;
                return Ok(failures);
            }
            if let Event::Finished { failure } = shift.next_event().await {
                failures.extend(failure);
            }
        }
    }
}
