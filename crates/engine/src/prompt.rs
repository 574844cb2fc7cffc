//! How code and other untrusted text are written for any model.
//!
//! Invariant: each line of untrusted text starts with a number or `>`, and a path stays on its
//! line, so neither can pass for a part of the prompt.

use repo::{Line, LineKind};

use crate::plan::MAX_LINE_BYTES;
use crate::text::cut;

/// Stands where lines are left out.
pub const GAP: &str = "...\n";
const MAX_NAMES: usize = 20;
/// How much is shown of an overlong line that the change did not add.
const LONG_LINE_OPENING: usize = 200;

pub fn heading(path: &str, note: Option<&str>) -> String {
    format!("\n## {}\n", name(path, note))
}

/// A path and a remark on it, on one line whatever they hold.
pub fn name(path: &str, note: Option<&str>) -> String {
    let text = note.map_or_else(|| path.to_owned(), |note| format!("{path} ({note})"));
    text.replace('\n', "\\n").replace('\r', "\\r")
}

/// The first few of `names`, and how many more there are.
pub fn list(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = names.len().saturating_sub(MAX_NAMES);
    let shown = names.take(MAX_NAMES).collect::<Vec<_>>().join(", ");
    if more == 0 { shown } else { format!("{shown}, and {more} more") }
}

pub fn quoted(text: &str) -> String {
    text.lines().map(|line| format!("> {line}\n")).collect()
}

pub fn diff_line(line: &Line) -> String {
    let sign = match line.kind {
        LineKind::Added => '+',
        LineKind::Removed => '-',
        LineKind::Context => ' ',
    };
    numbered_line(line.new.or(line.old).unwrap_or_default(), sign, &line.text)
}

pub fn numbered_line(number: u32, sign: char, text: &str) -> String {
    let limit = if text.len() > MAX_LINE_BYTES { LONG_LINE_OPENING } else { MAX_LINE_BYTES };
    format!("{number} {sign}{}\n", cut(text, limit).replace('\0', "␀"))
}
