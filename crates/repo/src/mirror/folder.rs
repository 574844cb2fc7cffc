//! One mirror on disk.
//!
//! ```text
//! lease      locked while the mirror is in use
//! commits    the commits known to be whole, newest first
//! objects/   packs, which git puts in place by renaming
//! symbols/   what was learned of the blobs, as a cache
//! runs/      a bare repository for each git run, sharing those objects
//! ```
//!
//! Git's refs and `shallow` file need locks that a kill leaves behind, and they grow with every
//! fetch. So each run gets its own and throws them away: processes never wait for each other, and
//! a killed run leaves only litter.
//!
//! Invariant: a commit is listed only after git has checked that all its files arrived.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use domain::Sha;
use tempfile::{NamedTempFile, TempDir};

use super::children;
use super::lease::Lease;
use crate::Result;
use crate::git::Git;
use crate::objects::Objects;

/// A commit that falls off the list is merely fetched again.
const MAX_LISTED: usize = 1024;
/// Well past git's deadline, so that no live run owns anything this old.
const LITTER_AGE: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub(super) struct Folder {
    dir: PathBuf,
    pub lease: Arc<Lease>,
    pub objects: Arc<Objects>,
}

/// The repository that one git run works in.
pub(super) struct Run {
    git_dir: TempDir,
    objects: PathBuf,
}

impl Folder {
    pub fn open(dir: &Path) -> Result<Self> {
        let lease = Arc::new(Lease::shared(dir)?);
        fs::create_dir_all(dir.join("objects/pack"))?;
        fs::create_dir_all(dir.join("runs"))?;
        let objects = Objects::open(dir.join("objects"), &dir.join("symbols"), lease.clone())?;
        Ok(Self { dir: dir.to_owned(), lease, objects })
    }

    /// Newest first. A list that is lost or torn costs a fetch and nothing more.
    pub fn listed(&self) -> Vec<Sha> {
        let list = fs::read_to_string(self.dir.join("commits")).unwrap_or_default();
        list.lines().filter_map(|line| line.parse().ok()).collect()
    }

    pub fn list(&self, fetched: &[Sha]) -> Result<()> {
        let listed = self.listed();
        let newest_first = fetched.iter().chain(&listed).take(MAX_LISTED);
        let mut file = NamedTempFile::new_in(self.dir.join("runs"))?;
        file.write_all(lines(newest_first).as_bytes())?;
        file.persist(self.dir.join("commits")).map_err(|failure| failure.error)?;
        Ok(())
    }

    pub fn packs(&self) -> usize {
        let is_index = |file: &PathBuf| file.extension().is_some_and(|it| it == "idx");
        children(&self.dir.join("objects/pack")).filter(is_index).count()
    }

    /// A repository in which `tips` are the known commits, each without its history.
    pub fn run(&self, tips: &[Sha]) -> Result<Run> {
        let git_dir = tempfile::tempdir_in(self.dir.join("runs"))?;
        fs::create_dir(git_dir.path().join("refs"))?;
        fs::write(git_dir.path().join("HEAD"), "ref: refs/heads/main\n")?;
        fs::write(git_dir.path().join("shallow"), lines(tips.iter()))?;
        Ok(Run { git_dir, objects: self.dir.join("objects") })
    }
}

impl Run {
    pub fn git(&self) -> Git {
        Git::new(self.git_dir.path())
            .env("GIT_DIR", self.git_dir.path())
            .env("GIT_OBJECT_DIRECTORY", &self.objects)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .config("core.bare", "true")
    }
}

/// Deletes what killed runs left: their repositories, half-written packs and caches, and the `.keep` files
/// that would hold a pack out of every merge. What cannot go now is tried again next time.
pub(super) fn clear_leftovers(dir: &Path) {
    let is_temporary = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        !name.starts_with("pack-") || name.ends_with(".keep")
    };
    let packs = children(&dir.join("objects/pack")).filter(is_temporary);
    let is_hidden =
        |file: &PathBuf| file.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
    let caches = children(&dir.join("symbols")).filter(is_hidden);
    for path in packs.chain(caches).chain(children(&dir.join("runs"))) {
        let age = fs::metadata(&path).and_then(|it| it.modified()).map(|time| time.elapsed());
        if matches!(age, Ok(Ok(age)) if age > LITTER_AGE) {
            let _ = if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        }
    }
}

fn lines<'a>(commits: impl Iterator<Item = &'a Sha>) -> String {
    commits.flat_map(|commit| [commit.as_str(), "\n"]).collect()
}
