//! How much is shown of a deleted file.
//!
//! Its code will never run again, so what matters is what it offered and who still wants that.
//! Removing a large module should not cost as much as writing it, or pass `max_diff_lines`.
//!
//! Invariant: a file that is not shown whole says so, to the model and in the report of files.

use std::collections::BTreeSet;

use domain::words::count;
use repo::{ChangeKind, ChangedFile, Hunk, MAX_READ_BYTES, Outline};

const MAX_LINES: usize = 300;
/// Enough to say what a file with no declarations was.
const OPENING_LINES: usize = 30;

/// Cuts a long deleted file to its declarations. Returns what became of it, if it is not whole.
pub fn abridge(file: &ChangedFile, hunks: &mut Vec<Hunk>) -> Option<String> {
    let is_large = file.old_size() > MAX_READ_BYTES;
    let whole = match (file.kind, &hunks[..]) {
        (ChangeKind::Deleted, []) if is_large => return Some("deleted; too large to show".into()),
        (ChangeKind::Deleted, [whole]) if whole.lines.len() > MAX_LINES => whole,
        _ => return None,
    };
    let parsed = whole.lines.iter().filter(|_| !is_large);
    let text: String = parsed.flat_map(|line| [&*line.text, "\n"]).collect();
    let mut symbols = Outline::of(&file.path, &text).symbols;
    // If there are too many, members give way to what is declared at the top.
    symbols.sort_by_key(|symbol| !symbol.owner.is_empty());
    let places = symbols.iter().take(MAX_LINES).map(|symbol| symbol.line as usize - 1);
    let mut shown = BTreeSet::from_iter(places.filter(|&at| at < whole.lines.len()));
    let which = if shown.is_empty() { "its opening" } else { "its declarations" };
    if shown.is_empty() {
        shown.extend(0..OPENING_LINES);
    }

    let (shown, all) = (Vec::from_iter(shown), count(whole.lines.len(), "line"));
    let runs = shown.chunk_by(|a, b| a + 1 == *b);
    *hunks = runs.map(|run| whole.part(run[0]..run[0] + run.len())).collect();
    Some(format!("deleted; shown only by {which}, {} of {all}", shown.len()))
}
