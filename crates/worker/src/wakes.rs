//! Tells a running review that its pull request has a new request, or that a budget may have room.
//!
//! Both come over one channel, as the id of the pull request or of the organization.

use std::collections::HashMap;
use std::hash::Hash;
use std::str::FromStr;
use std::sync::{Arc, Weak};

use domain::{OrgId, PullRequestId};
use parking_lot::Mutex;
use store::{Db, Heard, Listener, requests};
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

pub struct Wakes {
    pulls: Arc<Watchers<PullRequestId, Notify>>,
    lines: Arc<Watchers<OrgId, Line>>,
    _relay: AbortOnDropHandle<()>,
}

/// Where this worker's calls for one organization wait for room. Only the first asks the database.
#[derive(Default)]
pub struct Line {
    pub turn: tokio::sync::Mutex<()>,
    pub settled: Notify,
}

impl Wakes {
    pub async fn listen(db: &Db) -> store::Result<Self> {
        let (pulls, lines) = (Watchers::new(), Watchers::new());
        let listener = db.listen(requests::CHANNEL).await?;
        let relay = tokio::spawn(relay(listener, pulls.clone(), lines.clone()));
        Ok(Self { pulls, lines, _relay: AbortOnDropHandle::new(relay) })
    }

    /// A wake that comes while nobody is waiting is kept for the next wait.
    pub fn watch(&self, pull: PullRequestId) -> Arc<Notify> {
        self.pulls.join(pull)
    }

    pub fn line(&self, org: OrgId) -> Arc<Line> {
        self.lines.join(org)
    }
}

async fn relay(
    mut listener: Listener,
    pulls: Arc<Watchers<PullRequestId, Notify>>,
    lines: Arc<Watchers<OrgId, Line>>,
) {
    loop {
        let heard = listener.next().await;
        pulls.woken_by(&heard).iter().for_each(|wake| wake.notify_one());
        lines.woken_by(&heard).iter().for_each(|line| line.settled.notify_one());
    }
}

struct Watchers<Id, T>(Mutex<HashMap<Id, Weak<T>>>);

impl<Id: Eq + Hash + FromStr, T: Default> Watchers<Id, T> {
    fn new() -> Arc<Self> {
        Arc::new(Self(Mutex::default()))
    }

    fn join(&self, id: Id) -> Arc<T> {
        let mut watchers = self.0.lock();
        watchers.retain(|_, watcher| watcher.strong_count() > 0);
        // A second job for the same id must not take the first one's wakes away.
        let watcher = watchers.get(&id).and_then(Weak::upgrade).unwrap_or_default();
        watchers.insert(id, Arc::downgrade(&watcher));
        watcher
    }

    fn woken_by(&self, heard: &Heard) -> Vec<Arc<T>> {
        let watchers = self.0.lock();
        match heard {
            Heard::Payload(id) => {
                id.parse().ok().and_then(|id| watchers.get(&id)?.upgrade()).into_iter().collect()
            }
            Heard::Gap => watchers.values().filter_map(Weak::upgrade).collect(),
        }
    }
}
