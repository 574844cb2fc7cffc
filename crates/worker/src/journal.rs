//! The meter's journal, over Postgres. A worker that has lost its lease spends and saves nothing.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use domain::{Failure, FailureKind, ReviewId, Usd};
use llm::CallKey;
use parking_lot::Mutex;
use serde_json::Value;
use store::calls;

use crate::lease::{Lease, Stop};

pub struct Journal {
    lease: Lease,
    review: ReviewId,
    broken: AtomicBool,
    key_results: Mutex<KeyResults>,
}

/// What failed, if anything, for each provider that was called.
pub type KeyResults = BTreeMap<String, Option<Failure>>;

impl Journal {
    pub fn new(lease: Lease, review: ReviewId) -> Self {
        Self { lease, review, broken: AtomicBool::new(false), key_results: Mutex::default() }
    }

    pub fn key_results(&self) -> KeyResults {
        self.key_results.lock().clone()
    }

    /// Whether a call was stopped by us and not by the provider, so that another try may do better.
    pub fn is_broken(&self) -> bool {
        self.broken.load(Ordering::Relaxed)
    }

    async fn write<T>(&self, work: impl Future<Output = Result<T, Stop>>) -> Result<T, Failure> {
        work.await.map_err(|error| {
            tracing::warn!(%error, "could not record a model call");
            self.broken.store(true, Ordering::Relaxed);
            FailureKind::Internal.because("Plumbline's database failed. Its operator can fix this.")
        })
    }
}

#[async_trait]
impl llm::Journal for Journal {
    /// Calls run side by side, so one that got through does not clear a key that has stopped.
    fn heard(&self, provider: &str, failure: Option<&Failure>) {
        let mut results = self.key_results.lock();
        let result = results.entry(provider.to_owned()).or_default();
        if !result.as_ref().is_some_and(|earlier| earlier.reason.stops_a_key()) {
            *result = failure.cloned();
        }
    }

    async fn saved(&self, key: &CallKey) -> Result<Option<Value>, Failure> {
        self.write(async {
            let mut tx = self.lease.db.tenant(self.lease.held.org).await?;
            let reply = calls::saved(&mut tx, self.lease.held.pull, &key.to_string()).await?;
            tx.commit().await?;
            Ok(reply)
        })
        .await
    }

    async fn reserve(&self, worst: Usd) -> Result<(), Failure> {
        self.write(async {
            let mut tx = self.lease.begin().await?;
            calls::reserve(&mut tx, self.review, worst).await?;
            Ok(tx.commit().await?)
        })
        .await
    }

    async fn settle(
        &self,
        reserved: Usd,
        cost: Usd,
        reply: Option<(&CallKey, &Value)>,
    ) -> Result<(), Failure> {
        self.write(async {
            let mut tx = self.lease.begin().await?;
            calls::settle(&mut tx, self.review, reserved, cost).await?;
            if let Some((key, reply)) = reply {
                calls::save(&mut tx, self.lease.held.pull, &key.to_string(), reply).await?;
            }
            Ok(tx.commit().await?)
        })
        .await
    }

    async fn forget(&self, keys: &[CallKey]) -> Result<(), Failure> {
        let keys: Vec<_> = keys.iter().map(CallKey::to_string).collect();
        self.write(async {
            let mut tx = self.lease.begin().await?;
            calls::forget(&mut tx, self.lease.held.pull, Some(&keys)).await?;
            Ok(tx.commit().await?)
        })
        .await
    }
}
