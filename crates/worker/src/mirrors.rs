//! Deletes the mirrors of repositories that are no longer ours to read, or have lain unused for
//! as long as their tenant lets us keep code. What is cached of a mirror is in it, and goes too.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use domain::{OrgId, RepoId};
use store::jobs::DropMirrors;
use store::{repositories, retention};

use crate::Worker;

/// Carries the id of a tenant that has lost repositories, to every worker.
pub const CHANNEL: &str = "mirrors";

pub async fn run(worker: Arc<Worker>, job: DropMirrors) -> anyhow::Result<()> {
    let mut tx = worker.config.db.global().await?;
    store::notify(&mut tx, CHANNEL, &job.org.to_string()).await?;
    tx.commit().await?;
    worker.drop_mirrors(|org| org == job.org).await
}

impl Worker {
    /// Drops the lost and the unused, a deleted tenant's among them, and then those over the
    /// disk's bound.
    pub async fn sweep_mirrors(&self) -> anyhow::Result<()> {
        let dropped = self.drop_mirrors(|_| true).await;
        self.config.mirrors.sweep().await?;
        dropped
    }

    pub(crate) async fn drop_mirrors(&self, of: impl Fn(OrgId) -> bool) -> anyhow::Result<()> {
        let mirrors = &self.config.mirrors;
        let mut held: HashMap<OrgId, Vec<RepoId>> = HashMap::new();
        for (org, id) in mirrors.held().await? {
            if of(org) {
                held.entry(org).or_default().push(id);
            }
        }
        for (org, ids) in held {
            let mut tx = self.config.db.tenant(org).await?;
            let kept = repositories::reachable(&mut tx, &ids).await?;
            let days = retention::code_days(&mut tx).await?;
            tx.commit().await?;
            for id in ids {
                if kept.contains(&id) {
                    mirrors.expire(org, id, Duration::from_hours(24) * days.into()).await?;
                } else {
                    mirrors.remove(org, id).await?;
                }
            }
        }
        Ok(())
    }
}
