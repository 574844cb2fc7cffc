//! While the model works, listens for what would make its answer worthless.

use std::time::Duration;

use domain::Trigger;
use pull::{Prepared, Pull};
use tokio::sync::Notify;
use tokio::time::timeout;

use super::inbox::Inbox;
use crate::lease::Stop;

const AFTER_AN_ERROR: Duration = Duration::from_secs(10);

/// Returns when the pull request has moved on. Commands are acknowledged meanwhile, and are
/// carried out by the next turn.
pub async fn until_overtaken(
    pull: &Pull,
    inbox: &mut Inbox<'_>,
    wake: &Notify,
    prepared: &Prepared<'_>,
    trigger: Trigger,
) {
    let mut changed = false;
    wake.notified().await;
    loop {
        let look = async {
            changed |= inbox.refresh().await?;
            if changed && !prepared.still_stands(&pull.resolve().await?, trigger) {
                return Ok(true);
            }
            changed = false;
            inbox.turn_away_strangers().await?;
            inbox.accept(&prepared.settings).await?;
            Ok::<_, Stop>(false)
        };
        match look.await {
            Ok(true) | Err(Stop::LeaseLost) => return,
            Ok(false) => wake.notified().await,
            Err(error) => {
                tracing::warn!(%error, "could not look at a new request");
                timeout(AFTER_AN_ERROR, wake.notified()).await.ok();
            }
        }
    }
}
