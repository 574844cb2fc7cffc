//! Decides what to fetch, and shares git runs among those who wait.
//!
//! A burst of pull requests asks one mirror for many commits at once. Callers take turns, and
//! each brings along what the others want, so most find their commits there when their turn comes.
//!
//! Invariant: a caller fails only for its own commits and its own token.

use std::collections::HashSet;
use std::sync::{Arc, Weak};
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use domain::Sha;
use parking_lot::Mutex;

use super::folder::Run;
use super::{Mirror, Remote};
use crate::git::{blocking, in_time};
use crate::{Error, Result};

/// Git offers up to 16 commits in its first request; more would cost further round trips.
const MAX_TIPS: usize = 12;
const MAX_CALLERS_A_RUN: usize = 128;
const MAX_PACKS: usize = 24;
/// GitHub's replicas can lag behind a new token or a push by a second or so.
const RETRIES: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_max_times(3);

#[derive(Default)]
pub(super) struct Queue {
    turn: tokio::sync::Mutex<()>,
    /// What each waiting caller wants. An entry lapses when its caller leaves.
    waiting: Mutex<Vec<Weak<[Sha]>>>,
}

struct Plan {
    run: Run,
    missing: Vec<Sha>,
    tips: Vec<Sha>,
}

impl Mirror {
    /// Makes the commits' trees readable. Starts no process when they already are.
    pub async fn fetch(&self, remote: &Remote, commits: &[Sha]) -> Result<()> {
        let attempts = (|| self.attempt(remote, commits.into()))
            .retry(RETRIES)
            .when(|error| matches!(error, Error::Denied | Error::NoSuchCommit(_)));
        in_time(attempts).await
    }

    async fn attempt(&self, remote: &Remote, own: Arc<[Sha]>) -> Result<()> {
        if self.has(&own).await? {
            return Ok(());
        }
        let queue = &self.0.queue;
        queue.waiting.lock().push(Arc::downgrade(&own));
        let _turn = queue.turn.lock().await;
        if self.has(&own).await? {
            return Ok(());
        }
        loop {
            let batch = queue.batch(&own);
            let is_shared = batch.iter().any(|commit| !own.contains(commit));
            match self.download(remote, batch).await {
                Err(Error::NoSuchCommit(commit)) => {
                    queue.evict(&commit);
                    if own.contains(&commit) {
                        return Err(Error::NoSuchCommit(commit));
                    }
                }
                // The server did not say which commit it failed on, if any.
                Err(Error::Fetch(_)) if is_shared => {
                    return self.download(remote, own.to_vec()).await;
                }
                result => return result,
            }
        }
    }

    async fn has(&self, commits: &Arc<[Sha]>) -> Result<bool> {
        let (mirror, commits) = (self.clone(), commits.clone());
        blocking(move || {
            let folder = mirror.folder()?;
            let (listed, reader) = (folder.listed(), folder.objects.reader());
            Ok(commits.iter().all(|commit| listed.contains(commit) && reader.has(commit)))
        })
        .await
    }

    async fn download(&self, remote: &Remote, wanted: Vec<Sha>) -> Result<()> {
        let mirror = self.clone();
        let Plan { run, missing, tips } = blocking(move || mirror.plan(wanted)).await?;
        if missing.is_empty() {
            return Ok(());
        }
        remote.transfer(&run, &missing, &tips, 1).await?;

        let mirror = self.clone();
        let crowded = blocking(move || {
            let folder = mirror.folder()?;
            folder.list(&missing)?;
            Ok((folder.packs() > MAX_PACKS).then_some(run))
        });
        if let Some(run) = crowded.await? {
            merge_packs(&run).await;
        }
        Ok(())
    }

    fn plan(&self, wanted: Vec<Sha>) -> Result<Plan> {
        let folder = self.folder()?;
        let (listed, reader) = (folder.listed(), folder.objects.reader());
        let (present, missing): (Vec<_>, Vec<_>) =
            wanted.into_iter().partition(|commit| listed.contains(commit) && reader.has(commit));
        // A head shares most with its own merge base, and then with what came lately.
        let mut seen = HashSet::new();
        let tips = present.iter().chain(&listed).filter(|it| seen.insert(*it) && reader.has(it));
        let tips: Vec<_> = tips.take(MAX_TIPS).cloned().collect();
        Ok(Plan { run: folder.run(&tips)?, missing, tips })
    }
}

impl Queue {
    /// The caller's commits, then those of the others who wait.
    fn batch(&self, own: &[Sha]) -> Vec<Sha> {
        let mut waiting = self.waiting.lock();
        waiting.retain(|commits| commits.strong_count() > 0);
        let others: Vec<_> =
            waiting.iter().filter_map(Weak::upgrade).take(MAX_CALLERS_A_RUN).collect();
        let mut seen = HashSet::new();
        let all = own.iter().chain(others.iter().flat_map(|commits| commits.iter()));
        all.filter(|commit| seen.insert(*commit)).cloned().collect()
    }

    /// Leaves those who want a commit that the server lacks to fetch on their own turn.
    fn evict(&self, commit: &Sha) {
        self.waiting.lock().retain(|it| it.upgrade().is_some_and(|it| !it.contains(commit)));
    }
}

/// Each fetch adds a pack, and each pack slows every read. This merges the small ones only, so
/// its cost follows what was fetched and not the size of the repository.
async fn merge_packs(run: &Run) {
    let repack = ["repack", "--quiet", "-d", "-n", "--geometric=2", "--no-write-bitmap-index"];
    if let Err(error) = run.git().args(repack).run().await {
        tracing::warn!(%error, "could not merge a mirror's packs");
    }
}
