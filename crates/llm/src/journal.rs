//! Where finished calls and spending outlive a crash.
//!
//! Invariant: a reservation is written before its call is sent. One that is never settled counts
//! as spent, because the provider may have billed it.

use std::collections::HashMap;
use std::fmt;

use async_trait::async_trait;
use domain::budget::{Hold, Settlement};
use domain::{Failure, Usd};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

/// A failure from any of these stops the call.
#[async_trait]
pub trait Journal: Send + Sync {
    async fn saved(&self, key: &CallKey) -> Result<Option<Value>, Failure>;

    /// It may wait for room in a budget that other reviews share.
    async fn reserve(&self, hold: &Hold) -> Result<(), Failure>;

    /// Replaces a reservation with what the call cost, and saves its reply if it is worth keeping.
    async fn settle(
        &self,
        hold: &Hold,
        settlement: Settlement,
        reply: Option<(&CallKey, &Value)>,
    ) -> Result<(), Failure>;

    async fn forget(&self, keys: &[CallKey]) -> Result<(), Failure>;

    /// How a call to this provider ended, after its retries and before any fallback.
    fn heard(&self, _provider: &str, _failure: Option<&Failure>) {}
}

/// A SHA-256 of everything that determines a request. It displays as hex.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct CallKey([u8; 32]);

impl CallKey {
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    pub(crate) fn of(content: &impl Serialize) -> Self {
        let json = serde_json::to_vec(content).expect("requests hold only text and JSON");
        Self(Sha256::digest(json).into())
    }
}

impl fmt::Display for CallKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// A journal that lasts as long as the process.
#[derive(Default)]
pub struct MemoryJournal {
    replies: Mutex<HashMap<CallKey, Value>>,
    committed: Mutex<Usd>,
}

impl MemoryJournal {
    /// What was spent, plus what is still reserved.
    pub fn committed(&self) -> Usd {
        *self.committed.lock()
    }
}

#[async_trait]
impl Journal for MemoryJournal {
    async fn saved(&self, key: &CallKey) -> Result<Option<Value>, Failure> {
        Ok(self.replies.lock().get(key).cloned())
    }

    async fn reserve(&self, hold: &Hold) -> Result<(), Failure> {
        let mut committed = self.committed.lock();
        *committed = *committed + hold.worst.cost;
        Ok(())
    }

    async fn settle(
        &self,
        hold: &Hold,
        settlement: Settlement,
        reply: Option<(&CallKey, &Value)>,
    ) -> Result<(), Failure> {
        self.replies.lock().extend(reply.map(|(key, reply)| (*key, reply.clone())));
        let mut committed = self.committed.lock();
        *committed = *committed - hold.worst.cost + settlement.counted.cost;
        Ok(())
    }

    async fn forget(&self, keys: &[CallKey]) -> Result<(), Failure> {
        self.replies.lock().retain(|key, _| !keys.contains(key));
        Ok(())
    }
}
