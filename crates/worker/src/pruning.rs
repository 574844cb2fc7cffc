//! Clears away what has had its time, for every tenant: connected or not, suspended or not.

use std::time::Duration;

use chrono::TimeDelta;
use domain::OrgId;
use store::jobs::failures;
use store::{Db, Heard, calls, deliveries, organizations, retention};
use tokio::time::{MissedTickBehavior, interval};

use crate::{Worker, mirrors};

const EVERY: Duration = Duration::from_secs(600);
/// A little less, so that a lone worker always gets its turn.
const TURN: TimeDelta = TimeDelta::minutes(9);

impl Worker {
    /// Not a job, because each worker has mirrors of its own. It ends only if it cannot start.
    pub async fn keep_pruning(&self) -> store::Result<()> {
        let mut losses = self.config.db.listen(mirrors::CHANNEL).await?;
        let mut rounds = interval(EVERY);
        rounds.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let done = tokio::select! {
                _ = rounds.tick() => self.sweep_mirrors().await.and(self.prune_in_turn().await),
                heard = losses.next() => match heard {
                    Heard::Payload(id) => self.drop_mirrors(|org| org.to_string() == id).await,
                    Heard::Gap => self.drop_mirrors(|_| true).await,
                },
            };
            if let Err(error) = done {
                tracing::warn!(%error, "could not clear away old mirrors or rows");
            }
        }
    }

    async fn prune_in_turn(&self) -> anyhow::Result<()> {
        if retention::take_turn(&self.config.db, TURN).await? {
            self.prune().await?;
        }
        Ok(())
    }

    /// One tenant's failure does not keep the others' code.
    pub async fn prune(&self) -> store::Result<()> {
        let db = &self.config.db;
        for org in organizations::ids(db).await? {
            if let Err(error) = prune_tenant(db, org).await {
                tracing::warn!(%org, %error, "could not expire an organization's code");
            }
        }
        let mut tx = db.global().await?;
        failures::prune(&mut tx).await?;
        tx.commit().await
    }
}

async fn prune_tenant(db: &Db, org: OrgId) -> store::Result<()> {
    let mut tx = db.tenant(org).await?;
    let days = retention::code_days(&mut tx).await?;
    deliveries::prune(&mut tx).await?;
    calls::prune(&mut tx, days).await?;
    while retention::expire_reports(&mut tx, days).await? > 0 {
        tx.commit().await?;
        tx = db.tenant(org).await?;
    }
    tx.commit().await
}
