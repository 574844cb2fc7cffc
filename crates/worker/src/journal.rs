//! The meter's journal, over Postgres. A worker that has lost its lease spends and saves nothing.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use async_trait::async_trait;
use chrono::Utc;
use domain::budget::{Hold, Settlement};
use domain::{Failure, FailureKind};
use llm::CallKey;
use parking_lot::Mutex;
use serde_json::Value;
use store::calls;
use store::spending::{self, Payer};

use crate::budgets::{Admission, Gate};
use crate::lease::{Lease, Stop};
use crate::tenants::Owners;

pub struct Journal {
    lease: Lease,
    payer: Payer,
    /// `None` when no budget is set.
    gate: Option<Gate>,
    /// Calls that may have been reserved, and were not settled.
    open: AtomicUsize,
    broken: AtomicBool,
    key_results: Mutex<KeyResults>,
}

/// What failed, if anything, for each provider that was called.
pub type KeyResults = BTreeMap<String, Option<Failure>>;

impl Journal {
    pub fn new(lease: Lease, payer: Payer, gate: Option<Gate>) -> Self {
        Self {
            lease,
            payer,
            gate,
            open: AtomicUsize::new(0),
            broken: AtomicBool::new(false),
            key_results: Mutex::default(),
        }
    }

    pub fn key_results(&self) -> KeyResults {
        self.key_results.lock().clone()
    }

    /// Whether a call was stopped by us and not by the provider, so that another try may do better.
    pub fn is_broken(&self) -> bool {
        self.broken.load(Ordering::Relaxed)
    }

    /// After the last call: settles those that were cancelled, and tells of a budget's marks.
    pub async fn close(&self, owners: Option<&Owners<'_>>) -> Result<(), Stop> {
        if self.open.load(Ordering::Relaxed) == 0 && self.gate.is_none() {
            return Ok(());
        }
        let mut tx = self.lease.db.tenant(self.lease.held.org).await?;
        spending::settle_abandoned(&mut tx, Some(&self.lease.held)).await?;
        if let Some(gate) = &self.gate {
            gate.alert(&mut tx, owners).await?;
        }
        Ok(tx.commit().await?)
    }

    fn crowded(&self) -> Failure {
        self.broken.store(true, Ordering::Relaxed);
        FailureKind::Timeout.because(
            "Other reviews held what is left of the organization's budget for too long. \
             Run the review again, or have an administrator raise the budget.",
        )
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

    async fn reserve(&self, hold: &Hold) -> Result<(), Failure> {
        self.write(async {
            let admission = match &self.gate {
                Some(gate) => gate.admit(&self.lease, hold.worst).await?,
                None => Admission::Granted(self.lease.begin().await?, Utc::now().date_naive()),
            };
            let (mut tx, today) = match admission {
                Admission::Granted(tx, today) => (tx, today),
                Admission::Refused(budget, today) => return Ok(Err(budget.exhausted(today))),
                Admission::Crowded => return Ok(Err(self.crowded())),
            };
            self.open.fetch_add(1, Ordering::Relaxed);
            spending::reserve(&mut tx, &self.lease.held, &self.payer, hold, today).await?;
            tx.commit().await?;
            Ok(Ok(()))
        })
        .await?
    }

    async fn settle(
        &self,
        hold: &Hold,
        settlement: Settlement,
        reply: Option<(&CallKey, &Value)>,
    ) -> Result<(), Failure> {
        self.write(async {
            let mut tx = self.lease.begin().await?;
            if let Some((key, reply)) = reply {
                calls::save(&mut tx, self.lease.held.pull, &key.to_string(), reply).await?;
            }
            if self.gate.is_some() {
                spending::announce(&mut tx).await?;
            }
            // Last, because it locks a row that other reviews may share.
            spending::settle(&mut tx, &self.payer, hold.id, settlement).await?;
            tx.commit().await?;
            self.open.fetch_sub(1, Ordering::Relaxed);
            Ok(())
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
