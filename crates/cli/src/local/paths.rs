//! Narrows a change to the paths on the command line.
//!
//! People type paths from the current folder, and paste ours, which are from the repository's root.

use std::path::{Component, Path, PathBuf};

use anyhow::Context;
use repo::{Change, ChangedFile};

/// Returns the paths as they are from the root. With none, the change stays whole.
pub fn narrow(change: &mut Change, root: &Path, given: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    if given.is_empty() {
        return Ok(Vec::new());
    }
    let here = std::env::current_dir()?;
    let mut paths = Vec::new();
    for path in given {
        let is_known = |path: &PathBuf| {
            root.join(path).exists() || change.files.iter().any(|file| is_under(file, path))
        };
        let readings = [&here, root].map(|from| within(root, &from.join(path)));
        let found = readings.into_iter().flatten().find(is_known);
        paths.push(found.with_context(|| {
            format!(
                "{path:?} is not a file or folder of this repository. For a branch, use --base."
            )
        })?);
    }
    paths.sort();
    change.narrow(|file| paths.iter().any(|path| is_under(file, path)));
    Ok(paths)
}

fn is_under(file: &ChangedFile, path: &Path) -> bool {
    std::iter::once(&file.path).chain(&file.old_path).any(|own| Path::new(own).starts_with(path))
}

/// `..` is worked out without the disk, since the file may have been deleted.
fn within(root: &Path, absolute: &Path) -> Option<PathBuf> {
    let mut path = PathBuf::new();
    for part in absolute.components() {
        match part {
            Component::ParentDir => _ = path.pop(),
            name => path.push(name),
        }
    }
    let inside = |path: &Path| path.strip_prefix(root).ok().map(Path::to_owned);
    inside(&path).or_else(|| inside(&path.canonicalize().ok()?))
}
