//! Counts what is created on GitHub in Postgres, since GitHub's limits do not grow with our workers.

use async_trait::async_trait;
use domain::{InstallationId, OrgId};
use github::{Edit, Tally};
use store::{Db, allowances};

pub struct Allowances {
    pub db: Db,
    pub org: OrgId,
    pub installation: InstallationId,
}

#[async_trait]
impl Tally for Allowances {
    async fn edit(&self, edit: Edit<'_>) {
        let saving = async {
            let mut tx = self.db.tenant(self.org).await?;
            allowances::change(&mut tx, self.installation, edit).await?;
            tx.commit().await
        };
        if let Err(error) = saving.await {
            tracing::warn!(%error, "could not count a creation on GitHub");
        }
    }
}
