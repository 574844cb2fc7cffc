//! Fetches history, which few reviews ask for, when one does.

use std::fmt;
use std::time::Duration;

use domain::Sha;

use super::{Mirror, Remote};
use crate::git::blocking;
use crate::{Change, Error, Result};

/// How many generations of commits are fetched.
pub(crate) const DEEPENED: usize = 250;
/// A review waits for this.
const DEADLINE: Duration = Duration::from_secs(60);

/// Where a change's history can be had.
#[derive(Clone)]
pub struct Origin {
    pub mirror: Mirror,
    pub remote: Remote,
    pub merge_base: Sha,
}

impl Change {
    /// Fetches the merge base's recent ancestors. A local change has all that it will get.
    pub async fn deepen(&self) -> Result<()> {
        let Some(Origin { mirror, remote, merge_base }) = &self.origin else { return Ok(()) };
        let (tips, commit) = (std::slice::from_ref(merge_base), merge_base.clone());
        let fetch = async {
            // Not the turn that heads are fetched in, since no other review should wait for this.
            let mut latest = mirror.0.deepened.lock().await;
            if latest.as_ref() != Some(merge_base) {
                let mirror = mirror.clone();
                let run = blocking(move || mirror.folder()?.run(&[commit])).await?;
                remote.transfer(&run, tips, tips, DEEPENED).await?;
                *latest = Some(merge_base.clone());
            }
            Ok(())
        };
        tokio::time::timeout(DEADLINE, fetch)
            .await
            .map_err(|_| Error::Timeout(DEADLINE.as_secs()))?
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Origin({})", self.merge_base)
    }
}
