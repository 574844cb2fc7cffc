//! Finds the private keys in a local change, whatever their files are called.
//!
//! `ssh-keygen -f deploy` and a cloud console's download leave keys under names that no list
//! holds, and a local change takes in files that nobody has chosen to commit.
//!
//! Invariant: a pull request is not looked into, since its author could hide a file by pasting a
//! key in it.

use std::collections::HashSet;

use repo::{Blob, Change, ChangedFile, Family, Tree};

const MAX_FILE_BYTES: u64 = 64 << 10;
/// From a key's first line to its data, past any headers.
const REACH: usize = 300;
/// Of a line of a key's data. A placeholder in a guide has none as long.
const LEAST_BYTES: usize = 60;

/// Both names of each changed file, other than source, that holds a key on either side.
pub fn lying_in(change: &Change) -> HashSet<String> {
    let has_key = |file: &&ChangedFile| {
        let old_path = file.old_path.as_ref().unwrap_or(&file.path);
        change.origin.is_none()
            && !matches!(Family::of(&file.path), Some(Family::Code(_)))
            && file.old_size().max(file.new_size()) <= MAX_FILE_BYTES
            && (holds_key(&change.head, &file.path) || holds_key(&change.merge_base, old_path))
    };
    let files = change.files.iter().chain(&change.beyond).filter(has_key);
    files.flat_map(|file| file.old_path.iter().chain([&file.path])).cloned().collect()
}

fn holds_key(tree: &Tree, path: &str) -> bool {
    let Ok(Some(Blob::Text(text))) = tree.read(path) else { return false };
    text.split("-----BEGIN ").skip(1).any(|block| {
        let (label, rest) = block.split_once("-----").unwrap_or_default();
        let is_data = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/');
        let mut runs = rest[..rest.floor_char_boundary(REACH)].split(|c| !is_data(c));
        label.contains("PRIVATE KEY") && runs.any(|run| run.len() >= LEAST_BYTES)
    })
}
