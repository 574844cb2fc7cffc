//! Tells a running review that its pull request has a new request, or that a budget may have room.
//!
//! Both come over one channel, as the id of the pull request or of the organization.

use std::hash::Hash;
use std::str::FromStr;
use std::sync::Arc;

use domain::{InUse, OrgId, PullRequestId};
use store::{Db, Heard, Listener, requests};
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

pub struct Wakes {
    pulls: Arc<InUse<PullRequestId, Notify>>,
    lines: Arc<InUse<OrgId, Line>>,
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
        let (pulls, lines) = (Arc::new(InUse::default()), Arc::new(InUse::default()));
        let listener = db.listen(requests::CHANNEL).await?;
        let relay = tokio::spawn(relay(listener, pulls.clone(), lines.clone()));
        Ok(Self { pulls, lines, _relay: AbortOnDropHandle::new(relay) })
    }

    /// A wake that comes while nobody is waiting is kept for the next wait.
    pub fn watch(&self, pull: PullRequestId) -> Arc<Notify> {
        self.pulls.join(pull, Notify::new)
    }

    pub fn line(&self, org: OrgId) -> Arc<Line> {
        self.lines.join(org, Line::default)
    }
}

async fn relay(
    mut listener: Listener,
    pulls: Arc<InUse<PullRequestId, Notify>>,
    lines: Arc<InUse<OrgId, Line>>,
) {
    loop {
        let heard = listener.next().await;
        woken(&pulls, &heard).iter().for_each(|wake| wake.notify_one());
        woken(&lines, &heard).iter().for_each(|line| line.settled.notify_one());
    }
}

fn woken<Id: Eq + Hash + FromStr, T>(watchers: &InUse<Id, T>, heard: &Heard) -> Vec<Arc<T>> {
    match heard {
        Heard::Payload(id) => Vec::from_iter(id.parse().ok().and_then(|id| watchers.get(&id))),
        Heard::Gap => watchers.all(),
    }
}
