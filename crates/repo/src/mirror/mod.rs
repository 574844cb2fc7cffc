//! A bounded cache of remote repositories, one folder for each tenant and repository id.
//!
//! Invariant: a sweep never removes a mirror that this or another process is using.

mod deepen;
mod fetch;
mod folder;
mod lease;
mod transfer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use domain::{InUse, OrgId, RepoId, Sha};
use parking_lot::Mutex;
pub use transfer::Remote;

pub(crate) use self::deepen::DEEPENED;
pub use self::deepen::Origin;
use self::fetch::Queue;
use self::folder::Folder;
use crate::git::blocking;
use crate::share::Share;
use crate::{Result, Tree};

/// Where a mirror goes, in one step, before it is deleted file by file.
const TRASH: &str = "trash";

/// Cheap to clone.
#[derive(Clone)]
pub struct Mirrors {
    dir: Arc<Path>,
    max_bytes: u64,
    live: Arc<InUse<PathBuf, Shared>>,
    shares: Arc<InUse<OrgId, Share>>,
}

/// Cheap to clone. From its first use until it and its trees are dropped, no sweep removes it.
#[derive(Clone)]
pub struct Mirror(Arc<Shared>);

struct Shared {
    dir: PathBuf,
    folder: Mutex<Option<Folder>>,
    queue: Queue,
    /// The commit whose history was fetched last.
    deepened: tokio::sync::Mutex<Option<Sha>>,
}

impl Mirrors {
    pub fn new(dir: PathBuf, max_bytes: u64) -> Self {
        // Git runs in another folder, where a relative path would mean something else.
        let dir = std::path::absolute(&dir).unwrap_or(dir);
        Self { dir: dir.into(), max_bytes, live: Arc::default(), shares: Arc::default() }
    }

    /// Does no I/O.
    pub fn get(&self, org: OrgId, repo: RepoId) -> Mirror {
        let dir = self.path(org, repo);
        let (folder, queue, deepened) = Default::default();
        Mirror(self.live.join(dir.clone(), || Shared { dir, folder, queue, deepened }))
    }

    /// Runs `work` within the tenant's share of threads and git runs.
    pub fn sharing<F: Future>(&self, org: OrgId, work: F) -> impl Future<Output = F::Output> {
        self.shares.join(org, Share::new).scope(work)
    }

    /// Deletes a mirror even while it is in use: we may no longer hold its code.
    pub async fn remove(&self, org: OrgId, repo: RepoId) -> Result<()> {
        let (mirrors, dir) = (self.clone(), self.path(org, repo));
        blocking(move || Ok(unless_gone(mirrors.discard(&dir))?)).await
    }

    /// Deletes a mirror that is not in use, and has not been for `idle`.
    pub async fn expire(&self, org: OrgId, repo: RepoId, idle: Duration) -> Result<()> {
        let (mirrors, dir) = (self.clone(), self.path(org, repo));
        blocking(move || {
            let unused_for = lease::last_used(&dir).and_then(|time| time.elapsed().ok());
            if unused_for.is_some_and(|unused| unused >= idle)
                && let Some(_alone) = lease::Lease::exclusive(&dir)?
            {
                unless_gone(mirrors.discard(&dir))?;
            }
            Ok(())
        })
        .await
    }

    /// Whose mirrors are on disk.
    pub async fn held(&self) -> Result<Vec<(OrgId, RepoId)>> {
        let named = |path: PathBuf| {
            let (org, repo) = path.file_name()?.to_str()?.strip_suffix(".git")?.split_once('_')?;
            Some((org.parse().ok()?, repo.parse().ok()?))
        };
        let dir = self.dir.clone();
        blocking(move || Ok(children(&dir).filter_map(named).collect())).await
    }

    /// Deletes the least recently used mirrors until the rest fit the bound.
    pub async fn sweep(&self) -> Result<()> {
        let mirrors = self.clone();
        blocking(move || Ok(mirrors.evict()?)).await
    }

    fn path(&self, org: OrgId, repo: RepoId) -> PathBuf {
        self.dir.join(format!("{org}_{repo}.git"))
    }

    fn evict(&self) -> io::Result<()> {
        for unfinished in children(&self.dir.join(TRASH)) {
            unless_gone(fs::remove_dir_all(unfinished))?;
        }
        let mut mirrors: Vec<(Option<SystemTime>, u64, PathBuf)> = children(&self.dir)
            .filter(|dir| dir.extension().is_some_and(|extension| extension == "git"))
            .inspect(|dir| folder::clear_leftovers(dir))
            .map(|dir| (lease::last_used(&dir), bytes_in(&dir), dir))
            .collect();
        mirrors.sort();
        let mut total: u64 = mirrors.iter().map(|(_, bytes, _)| bytes).sum();
        for (_, bytes, dir) in mirrors {
            if total <= self.max_bytes {
                break;
            }
            if let Some(_alone) = lease::Lease::exclusive(&dir)? {
                unless_gone(self.discard(&dir))?;
                total -= bytes;
            }
        }
        Ok(())
    }

    fn discard(&self, dir: &Path) -> io::Result<()> {
        let trash = self.dir.join(TRASH);
        fs::create_dir_all(&trash)?;
        let bin = tempfile::tempdir_in(trash)?;
        fs::rename(dir, bin.path().join("mirror"))?;
        bin.close()
    }
}

impl Mirror {
    /// The tree of a commit that has been fetched. Blocks.
    pub fn tree(&self, commit: &Sha) -> Result<Tree> {
        Tree::of_commit(&self.folder()?.objects, commit)
    }

    /// Opens the folder on first use, and again if it was removed.
    fn folder(&self) -> Result<Folder> {
        let mut slot = self.0.folder.lock();
        let folder = match slot.take() {
            Some(folder) if folder.lease.renew()? => folder,
            _ => Folder::open(&self.0.dir)?,
        };
        Ok(slot.insert(folder).clone())
    }
}

/// Another process may be deleting the same files.
fn unless_gone(deletion: io::Result<()>) -> io::Result<()> {
    match deletion {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

/// What is in a folder now. One that has just been removed holds nothing.
fn children(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn bytes_in(path: &Path) -> u64 {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => children(path).map(|child| bytes_in(&child)).sum(),
        Ok(metadata) => metadata.len(),
        Err(_) => 0,
    }
}
