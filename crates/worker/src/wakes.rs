//! Tells a running review that its pull request has a new request.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use domain::PullRequestId;
use parking_lot::Mutex;
use store::{Db, Heard, Listener, requests};
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

type Watchers = Arc<Mutex<HashMap<PullRequestId, Weak<Notify>>>>;

pub struct Wakes {
    watchers: Watchers,
    _relay: AbortOnDropHandle<()>,
}

impl Wakes {
    pub async fn listen(db: &Db) -> store::Result<Self> {
        let watchers = Watchers::default();
        let relay = tokio::spawn(relay(db.listen(requests::CHANNEL).await?, watchers.clone()));
        Ok(Self { watchers, _relay: AbortOnDropHandle::new(relay) })
    }

    /// A wake that comes while nobody is waiting is kept for the next wait.
    pub fn watch(&self, pull: PullRequestId) -> Arc<Notify> {
        let mut watchers = self.watchers.lock();
        watchers.retain(|_, watcher| watcher.strong_count() > 0);
        // A second job for the same pull request must not take the first one's wakes away.
        let wake = watchers.get(&pull).and_then(Weak::upgrade).unwrap_or_default();
        watchers.insert(pull, Arc::downgrade(&wake));
        wake
    }
}

async fn relay(mut listener: Listener, watchers: Watchers) {
    loop {
        let heard = listener.next().await;
        let watchers = watchers.lock();
        let woken: Vec<_> = match heard {
            Heard::Payload(id) => {
                id.parse().ok().and_then(|id| watchers.get(&id)).into_iter().collect()
            }
            Heard::Gap => watchers.values().collect(),
        };
        woken.into_iter().filter_map(Weak::upgrade).for_each(|wake| wake.notify_one());
    }
}
