//! Deletes the mirrors of repositories that are no longer ours to read.

use std::collections::HashMap;
use std::sync::Arc;

use domain::{OrgId, RepoId};
use store::jobs::DropMirrors;
use store::repositories;

use crate::Worker;

pub async fn run(worker: Arc<Worker>, job: DropMirrors) -> anyhow::Result<()> {
    worker.drop_lost_mirrors(|org| org == job.org).await
}

impl Worker {
    /// Drops the lost mirrors, a deleted tenant's among them, and then those over the disk's bound.
    pub async fn sweep_mirrors(&self) -> anyhow::Result<()> {
        let dropped = self.drop_lost_mirrors(|_| true).await;
        self.config.mirrors.sweep().await?;
        dropped
    }

    async fn drop_lost_mirrors(&self, of: impl Fn(OrgId) -> bool) -> anyhow::Result<()> {
        let mut held: HashMap<OrgId, Vec<RepoId>> = HashMap::new();
        for (org, id) in self.config.mirrors.held().await? {
            if of(org) {
                held.entry(org).or_default().push(id);
            }
        }
        for (org, ids) in held {
            let kept =
                repositories::reachable(&mut self.config.db.tenant(org).await?, &ids).await?;
            for id in ids.iter().filter(|id| !kept.contains(id)) {
                self.config.mirrors.remove(org, *id).await?;
            }
        }
        Ok(())
    }
}
