//! The jobs: each loads state, calls down, and saves state.
//!
//! A worker keeps nothing but caches, so any number can share one database and any can be killed.

mod allowances;
mod bookkeeper;
mod budgets;
mod housekeeping;
mod journal;
mod lease;
mod mirrors;
mod pruning;
mod reconcile;
mod telemetry;
mod tenants;
mod tend;
mod wakes;

use std::sync::Arc;
use std::time::Duration;

use store::jobs::{self, Queue, Reconcile};
use store::{Db, leases};
use tokio_util::sync::CancellationToken;

pub use bookkeeper::Bookkeeper;
pub use housekeeping::keep_house;
pub use telemetry::Metrics;
pub use tenants::{ConfiguredOrg, Hosted, Tenants};
use wakes::Wakes;

pub struct Config {
    pub db: Db,
    pub tenants: Tenants,
    pub models: llm::Client,
    pub mirrors: repo::Mirrors,
    pub metrics: Metrics,
    /// Jobs in flight.
    pub concurrency: usize,
    pub reconcile_every: Duration,
    /// How long running reviews may go on after a shutdown.
    pub drain: Duration,
    /// The wait before a running review first says on GitHub how far it has come.
    pub progress_pace: Duration,
}

pub struct Worker {
    config: Config,
    wakes: Wakes,
}

impl Worker {
    pub async fn start(config: Config) -> store::Result<Arc<Self>> {
        let wakes = Wakes::listen(&config.db).await?;
        for org in config.tenants.orgs(&config.db).await? {
            let mut tx = config.db.global().await?;
            jobs::enqueue(&mut tx, &Reconcile { org }).await?;
            tx.commit().await?;
        }
        Ok(Arc::new(Self { config, wakes }))
    }

    /// For a process that knows it is the database's only worker. What a dead one held starts
    /// again now, and not when its leases run out.
    pub async fn take_over(&self) -> store::Result<()> {
        for org in self.config.tenants.orgs(&self.config.db).await? {
            let mut tx = self.config.db.tenant(org).await?;
            leases::revoke_all(&mut tx).await?;
            leases::sweep(&mut tx).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    pub fn queue(self: &Arc<Self>) -> Queue {
        let (tender, reconciler, dropper) = (self.clone(), self.clone(), self.clone());
        let Config { db, tenants, concurrency, .. } = &self.config;
        Queue::new(db, *concurrency)
            .sparing(if tenants.is_one() { 0 } else { concurrency / 8 })
            .with_grace(self.config.drain)
            .handle(move |job, _| tend::run(tender.clone(), job))
            .handle(move |job, _| reconcile::run(reconciler.clone(), job))
            .handle(move |job, _| mirrors::run(dropper.clone(), job))
    }

    pub async fn run(self: Arc<Self>, shutdown: CancellationToken) -> store::Result<()> {
        let queue = self.queue();
        let pruning = async { shutdown.run_until_cancelled(self.keep_pruning()).await.transpose() };
        let books = async {
            let Some(bookkeeper) = self.bookkeeper() else { return Ok(()) };
            bookkeeper.run(shutdown.clone()).await
        };
        tokio::try_join!(queue.run(shutdown.clone()), pruning, books).map(drop)
    }

    /// `None` where billing is off.
    pub fn bookkeeper(&self) -> Option<&Arc<Bookkeeper>> {
        match &self.config.tenants {
            Tenants::Configured(_) => None,
            Tenants::Hosted(hosted) => hosted.bookkeeper.as_ref(),
        }
    }
}
