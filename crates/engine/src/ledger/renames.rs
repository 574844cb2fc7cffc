//! Finds what was read of each file under the name that the file has now.
//!
//! Seen from the merge base, a rename between two pushes may be no rename at all: the file was new
//! anyway, or it was the base that moved it. So a file is known by the edits that it holds.
//!
//! Invariant: code that was copied, or moved out of a file that remains, is not taken for read.

use std::collections::HashMap;

use domain::{Coverage, CoveredFile};
use repo::Tree;

use super::edits::Edit;

/// Each of `files` that has an earlier record, with that record. Blocks.
pub fn follow<'a, 'b>(
    head: &Tree,
    earlier: &'a Coverage,
    files: impl Iterator<Item = (&'b str, &'b [Edit])>,
) -> repo::Result<Vec<(String, &'a CoveredFile)>> {
    let (mut found, mut unknown) = (Vec::new(), Vec::new());
    let mut left: HashMap<_, _> =
        earlier.files.iter().map(|(path, it)| (path.as_str(), it)).collect();
    for (path, edits) in files {
        match left.remove(path) {
            Some(covered) => found.push((path.to_owned(), covered)),
            None => unknown.push((path, edits)),
        }
    }
    let mut former_homes = HashMap::new();
    for (path, covered) in earlier.files.iter().filter(|(path, _)| left.contains_key(path.as_str()))
    {
        if head.kind(path)?.is_none() {
            former_homes.extend(covered.hunks.keys().map(|id| (id, path.as_str())));
        }
    }
    for (path, edits) in unknown {
        let mut homes: Vec<_> = edits.iter().filter_map(|it| former_homes.get(&it.id)).collect();
        homes.sort();
        let Some(shared) = homes.chunk_by(PartialEq::eq).max_by_key(|run| run.len()) else {
            continue;
        };
        let home = *shared[0];
        if left.get(home).is_some_and(|it| 2 * shared.len() >= it.hunks.len().max(edits.len())) {
            found.extend(left.remove(home).map(|covered| (path.to_owned(), covered)));
        }
    }
    Ok(found)
}
