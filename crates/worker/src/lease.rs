//! A held lease on a pull request, and the only way to write to it.

use store::leases::{self, Release};
use store::{Db, TenantTx};

#[derive(Clone)]
pub struct Lease {
    pub db: Db,
    pub held: leases::Lease,
}

/// Why a turn on a pull request stopped early.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error("another worker has taken this pull request over")]
    LeaseLost,
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Github(#[from] github::Error),
}

impl Lease {
    pub async fn begin(&self) -> Result<TenantTx, Stop> {
        self.held.begin(&self.db).await?.ok_or(Stop::LeaseLost)
    }

    pub async fn renew(&self) -> Result<(), Stop> {
        Ok(self.begin().await?.commit().await?)
    }

    /// Keeps the lease alive, and returns only when it is lost.
    pub async fn keep(&self) {
        loop {
            tokio::time::sleep(leases::TERM / 3).await;
            match self.renew().await {
                Err(Stop::LeaseLost) => return,
                Err(error) => tracing::warn!(%error, "could not renew the lease"),
                Ok(()) => {}
            }
        }
    }

    pub async fn release(&self, how: Release) -> store::Result<()> {
        self.held.release(&self.db, how).await
    }
}
