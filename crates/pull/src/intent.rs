//! Gathers what GitHub knows of a change beyond its code.
//!
//! Invariant: this is asked for once, beside the fetch. A failure or a slow answer means less
//! intent, and never a failed review.

use std::time::Duration;

use domain::{Command, Intent, Sha};
use tokio::sync::OnceCell;

use crate::{Prepared, Pull};

const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Background(OnceCell<Intent>);

impl Background {
    pub async fn of(&self, pull: &Pull, head: &Sha) -> &Intent {
        let ask = async || {
            match tokio::time::timeout(PATIENCE, pull.repo.background(pull.number, head)).await {
                Ok(Ok(intent)) => return intent,
                Ok(Err(error)) => tracing::warn!(%error, "reviewing without issues and checks"),
                Err(_) => tracing::warn!("reviewing without issues and checks: GitHub is slow"),
            }
            Intent::default()
        };
        self.0.get_or_init(ask).await
    }
}

impl Prepared<'_> {
    /// What the caller knows, with what GitHub does.
    pub(crate) async fn intent(&self, known: Intent) -> Intent {
        let Intent { issues, failed_checks, mut discussion, .. } =
            self.background.of(self.pull, &self.pull_request.head).await.clone();
        // Or asking for the rest of a review would change the verifier's prompt, and pay for it anew.
        discussion.retain(|remark| Command::parse(&remark.text).is_none());
        Intent {
            title: self.pull_request.title.clone(),
            description: crate::talk::human_part(&self.pull_request.body).to_owned(),
            issues,
            failed_checks,
            discussion,
            ..known
        }
    }
}
