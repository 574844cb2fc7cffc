//! Says across processes that a mirror is in use, and when it last was.
//!
//! It is a lock on a file, which the kernel releases when its holder dies, so none goes stale.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const NAME: &str = "lease";

pub(super) struct Lease {
    file: File,
    path: PathBuf,
}

impl Lease {
    /// Creates the folder if need be, and waits out a sweep that is removing it.
    pub fn shared(dir: &Path) -> io::Result<Self> {
        loop {
            fs::DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
            if let Some(lease) = Self::open(dir)? {
                lease.file.lock_shared()?;
                if lease.renew()? {
                    return Ok(lease);
                }
            }
        }
    }

    /// `None` when the mirror is in use or gone.
    pub fn exclusive(dir: &Path) -> io::Result<Option<Self>> {
        let Some(lease) = Self::open(dir)? else { return Ok(None) };
        match lease.file.try_lock() {
            Ok(()) => Ok(lease.is_current()?.then_some(lease)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Notes a use, and returns whether the mirror is still there.
    pub fn renew(&self) -> io::Result<bool> {
        self.file.set_modified(SystemTime::now())?;
        self.is_current()
    }

    fn is_current(&self) -> io::Result<bool> {
        let held = self.file.metadata()?.ino();
        Ok(fs::metadata(&self.path).is_ok_and(|named| named.ino() == held))
    }

    fn open(dir: &Path) -> io::Result<Option<Self>> {
        let path = dir.join(NAME);
        match File::options().read(true).append(true).create(true).open(&path) {
            Ok(file) => Ok(Some(Self { file, path })),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // Closing is not enough: a child that is just starting holds a copy of the descriptor.
        let _ = self.file.unlock();
    }
}

pub(super) fn last_used(dir: &Path) -> Option<SystemTime> {
    fs::metadata(dir.join(NAME)).and_then(|metadata| metadata.modified()).ok()
}
