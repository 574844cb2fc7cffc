//! One worker's time on the queue: the jobs that it holds, and the heartbeat that keeps them its own.
//!
//! Invariant: a claimed job is running here or about to be handed back. If this process dies,
//! another worker's sweep hands it back.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use graphile_worker::sql::complete_job::complete_job;
use graphile_worker::sql::fail_job::single::fail_job;
use graphile_worker::sql::task_identifiers::{TaskDetails, get_tasks_details};
use graphile_worker::sql::worker_heartbeat::registration::{worker_deregister, worker_heartbeat};
use graphile_worker::{SweepStaleWorkersOptions, WorkerUtils};
use sqlx::PgPool;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use super::slots::Slots;
use super::{Attempt, Queue, claims};
use crate::{Listener, Result};

const SCHEMA: &str = "graphile_worker";
/// Nothing announces that a delayed job or a retry has fallen due.
const POLL: Duration = Duration::from_secs(1);
const HEARTBEAT: Duration = Duration::from_secs(5);
const HEARTBEATS_PER_SWEEP: u32 = 2;
pub(super) const PRESUMED_DEAD_AFTER: Duration = Duration::from_secs(30);

pub(super) struct Shift<'a> {
    queue: &'a Queue,
    worker_id: Arc<str>,
    /// Apart from the handlers' pool, so that they cannot starve the heartbeat.
    pool: PgPool,
    kinds: TaskDetails,
    additions: Listener,
    running: JoinSet<Finished>,
    slots: Slots,
    /// The last claim left jobs that are due.
    is_behind: bool,
    /// A query failed, so the database may count jobs as ours that are not running.
    may_hold_strays: bool,
    heartbeat: AbortOnDropHandle<()>,
}

pub(super) enum Event {
    MaybeDue,
    Finished { failure: Option<String> },
}

struct Finished {
    job_id: i64,
    failure: Option<String>,
    is_recorded: bool,
}

impl<'a> Shift<'a> {
    pub(super) async fn begin(queue: &'a Queue) -> Result<Self> {
        let worker_id: Arc<str> = Uuid::now_v7().to_string().into();
        let pool = queue.db.side_pool(claims::BY_INDEX_ONLY);
        let names = queue.handlers.keys().map(|name| name.to_string()).collect();
        let kinds = get_tasks_details(&pool, SCHEMA, names).await?;
        let additions = queue.db.listen("jobs:insert").await?;
        // Said once: later beats leave it as it is.
        let handled = serde_json::json!(Vec::from_iter(queue.handlers.keys()));
        worker_heartbeat(&pool, SCHEMA, &worker_id, Some(handled)).await?;
        beat(&pool, &worker_id, true).await?;
        let heartbeat = tokio::spawn(keep_beating(pool.clone(), worker_id.clone()));
        Ok(Self {
            queue,
            worker_id,
            pool,
            kinds,
            additions,
            running: JoinSet::new(),
            slots: Slots::new(queue.concurrency, queue.spare),
            is_behind: false,
            may_hold_strays: false,
            heartbeat: AbortOnDropHandle::new(heartbeat),
        })
    }

    pub(super) fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// Claims due jobs for the free slots, a fair share for each tenant, and starts them.
    pub(super) async fn fill_slots(&mut self) -> Result<()> {
        self.additions.discard_backlog();
        if self.may_hold_strays {
            self.hand_back_all_but(&self.slots.job_ids()).await?;
        }
        let free = self.slots.free();
        self.is_behind = true;
        if free == 0 {
            return Ok(());
        }
        let lines = claims::lines(&self.pool, &self.kinds.task_ids(), free + 1).await?;
        let portions = self.slots.deal(&lines);
        let mut jobs = Vec::new();
        if !portions.is_empty() {
            let claimed = claims::take(&self.pool, &self.worker_id, &portions).await;
            self.may_hold_strays = claimed.is_err();
            jobs = claimed?;
        }
        self.is_behind = jobs.len() < lines.iter().map(|line| line.length as usize).sum();
        jobs.into_iter().for_each(|job| self.start(job));
        Ok(())
    }

    /// Waits until another claim is worth its query.
    pub(super) async fn wait_for_work(&mut self) {
        let next_chance = async {
            while matches!(self.next_event().await, Event::Finished { .. }) && !self.is_behind {}
        };
        // Jobs that keep finishing must not put the poll off.
        timeout(POLL, next_chance).await.ok();
        // One claim then serves all that have ended.
        while let Some(Ok(finished)) = self.running.try_join_next() {
            self.note(finished);
        }
    }

    pub(super) async fn next_event(&mut self) -> Event {
        tokio::select! {
            biased;
            Some(Ok(finished)) = self.running.join_next() => self.note(finished),
            _ = self.additions.next() => Event::MaybeDue,
            () = sleep(POLL) => Event::MaybeDue,
        }
    }

    pub(super) async fn end(mut self, grace: Duration) -> Result<()> {
        timeout(grace, async { while self.running.join_next().await.is_some() {} }).await.ok();
        self.running.shutdown().await;
        self.hand_back_all_but(&[]).await?;
        self.heartbeat.abort();
        worker_deregister(&self.pool, SCHEMA, &self.worker_id).await?;
        Ok(())
    }

    fn note(&mut self, finished: Finished) -> Event {
        self.slots.vacate(finished.job_id);
        self.may_hold_strays |= !finished.is_recorded;
        Event::Finished { failure: finished.failure }
    }

    fn start(&mut self, job: graphile_worker::DbJob) {
        let name = self.kinds.get_or_empty(job.id(), job.task_id());
        let job = graphile_worker::Job::from_db_job(job, name);
        let attempt =
            Attempt { number: *job.attempts(), is_last: job.attempts() >= job.max_attempts() };
        let handler = &self.queue.handlers[job.task_identifier().as_str()];
        let work = AssertUnwindSafe(handler(job.payload().clone(), attempt)).catch_unwind();
        let (pool, worker_id) = (self.queue.db.pool.clone(), self.worker_id.clone());
        self.slots.occupy(*job.id(), job.payload()["org"].as_str().unwrap_or_default());
        self.running.spawn(async move {
            let result = work.await.unwrap_or_else(|_| Err(anyhow::anyhow!("the job panicked")));
            // Postgres cannot store a NUL in text.
            let failure = result.err().map(|error| format!("{error:#}").replace('\0', ""));
            record(&pool, &worker_id, &job, failure).await
        });
    }

    /// Returns to the queue each job that is ours and not running, with its attempt refunded.
    async fn hand_back_all_but(&mut self, running: &[i64]) -> Result<()> {
        sqlx::query(
            "SELECT FROM graphile_worker._private_return_jobs($1, ARRAY(
                 SELECT id FROM graphile_worker._private_jobs
                 WHERE locked_by = $1 AND id <> ALL($2)))",
        )
        .bind(&*self.worker_id)
        .bind(running)
        .execute(&self.pool)
        .await?;
        self.may_hold_strays = false;
        Ok(())
    }
}

async fn record(
    pool: &PgPool,
    worker_id: &str,
    job: &graphile_worker::Job,
    failure: Option<String>,
) -> Finished {
    let (job_id, name) = (*job.id(), job.task_identifier());
    let recorded = match &failure {
        None => complete_job(pool, job, worker_id, SCHEMA).await,
        Some(error) => {
            tracing::warn!(job = name, job_id, attempt = job.attempts(), error, "a job failed");
            fail_job(pool, job, SCHEMA, worker_id, error, None).await
        }
    };
    if let Err(error) = &recorded {
        tracing::warn!(job = name, job_id, %error, "cannot record a job's end; it will run again");
    }
    Finished { job_id, failure, is_recorded: recorded.is_ok() }
}

async fn keep_beating(pool: PgPool, worker_id: Arc<str>) {
    let mut unbroken_beats = 0;
    loop {
        sleep(HEARTBEAT).await;
        unbroken_beats += 1;
        if let Err(error) =
            beat(&pool, &worker_id, unbroken_beats % HEARTBEATS_PER_SWEEP == 0).await
        {
            tracing::warn!(%error, "cannot send the worker's heartbeat");
            // After an outage every worker looks dead. Give the others a beat before sweeping.
            unbroken_beats = 0;
        }
    }
}

/// Says that this worker lives and, with `sweep`, frees the jobs of those that stopped saying so.
async fn beat(pool: &PgPool, worker_id: &str, sweep: bool) -> Result<()> {
    worker_heartbeat(pool, SCHEMA, worker_id, None).await?;
    if sweep {
        let options = SweepStaleWorkersOptions {
            sweep_threshold: Some(PRESUMED_DEAD_AFTER),
            recovery_delay: Some(Duration::ZERO),
            dry_run: false,
        };
        WorkerUtils::new(pool, SCHEMA).sweep_stale_workers(options).await?;
    }
    Ok(())
}
