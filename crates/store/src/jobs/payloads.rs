//! The jobs of the review pipeline and of billing. Each only names what to look at.

use domain::{OrgId, PullRequestId};
use serde::{Deserialize, Serialize};

use super::Job;

/// Does whatever a pull request's requests and unfinished attempt call for.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct TendPull {
    pub org: OrgId,
    pub pull: PullRequestId,
}

impl Job for TendPull {
    const NAME: &'static str = "tend_pull";

    fn key(&self) -> Option<String> {
        Some(self.pull.to_string())
    }
}

/// Asks GitHub for what webhooks may have missed, and then schedules itself again.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Reconcile {
    pub org: OrgId,
}

impl Job for Reconcile {
    const NAME: &'static str = "reconcile";

    fn key(&self) -> Option<String> {
        Some(self.org.to_string())
    }
}

/// Has one worker delete its mirrors of a tenant's lost repositories now. The others sweep later.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct DropMirrors {
    pub org: OrgId,
}

impl Job for DropMirrors {
    const NAME: &'static str = "drop_mirrors";

    fn key(&self) -> Option<String> {
        Some(self.org.to_string())
    }
}

/// Syncs a tenant's subscription from Stripe, and sends whichever mail about its trial is due.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct TendBilling {
    pub org: OrgId,
}

impl Job for TendBilling {
    const NAME: &'static str = "tend_billing";

    fn key(&self) -> Option<String> {
        Some(self.org.to_string())
    }
}
