//! Tells a reviewer when a change takes back an earlier fix.
//!
//! A guard that was added for a reason looks like clutter in a diff, and the reason is in its
//! commit's message.
//!
//! Invariant: only a local change is looked into. How much history a mirror holds differs between
//! workers, and a retry must get the same prompt; there the model has the `history` tool.

use std::collections::HashSet;
use std::ops::Range;

use repo::{Edit, Family, Hunk, LineKind, Reach};

use super::Changed;
use crate::code::Code;
use crate::prompt;
use crate::text::clean;

const OPENING: &str = "\n# Earlier commits that this change seems to undo (untrusted)\n";
const MAX_FILES: usize = 4;
/// A change of several files shares these out.
const MAX_COMMITS: usize = 1000;
const MAX_EDITS: usize = 4;
const MAX_SHOWN: usize = 3;
const MAX_MESSAGE_BYTES: usize = 600;
const FIX_STEMS: [&str; 14] = [
    "avoid", "bug", "correct", "crash", "cve", "fix", "hotfix", "leak", "panic", "prevent", "race",
    "regress", "revert", "secur",
];

/// At most `budget` bytes. Empty for nearly every change.
pub fn fixes(code: &Code, files: &[Changed], budget: usize) -> String {
    let edited = files.iter().filter(|file| !Family::is_prose(file.path));
    let edited = edited.filter(|file| file.hunks.iter().any(|hunk| !hunk.old.is_empty()));
    let edited: Vec<_> =
        edited.filter(|_| code.change.origin.is_none() && budget > 0).take(MAX_FILES).collect();
    let (mut text, mut shown) = (OPENING.to_owned(), HashSet::new());
    for &&Changed { path, hunks } in &edited {
        let reach = Reach {
            commits: MAX_COMMITS / code.change.files.len().clamp(1, 2 * MAX_FILES),
            edits: MAX_EDITS,
        };
        let lines: Vec<_> = hunks.iter().flat_map(touched).collect();
        // A partial clone lacks old blobs, and a review can do without them.
        let history = code.change.history(code.old_path(path), &lines, reach).unwrap_or_default();
        let (added, removed) = (texts(hunks, LineKind::Added), texts(hunks, LineKind::Removed));
        for edit in history.edits.iter().filter(|edit| is_undone(edit, &added, &removed)) {
            let message = prompt::quoted(&clean(edit.message.trim(), MAX_MESSAGE_BYTES));
            let entry = format!("In {}:\n{message}", prompt::name(path, None));
            let fits = shown.len() < MAX_SHOWN && text.len() + entry.len() <= budget;
            if fits && shown.insert(edit.commit.clone()) {
                text += &entry;
            }
        }
    }
    if shown.is_empty() { String::new() } else { text }
}

/// The old lines that a hunk removes, and those on either side of where it only adds.
fn touched(hunk: &Hunk) -> Vec<Range<u32>> {
    let (mut ranges, mut next) = (Vec::new(), hunk.old.start);
    let is_same = |kind| kind == LineKind::Context;
    for run in hunk.lines.chunk_by(|a, b| is_same(a.kind) == is_same(b.kind)) {
        let old = next..next + run.iter().filter(|line| line.old.is_some()).count() as u32;
        next = old.end;
        if !is_same(run[0].kind) {
            ranges.push(if old.is_empty() {
                old.start.saturating_sub(1)..old.end + 1
            } else {
                old
            });
        }
    }
    ranges
}

fn texts(hunks: &[Hunk], kind: LineKind) -> HashSet<&str> {
    let lines = hunks.iter().flat_map(|hunk| &hunk.lines);
    lines.filter(|line| line.kind == kind).map(|line| line.text.trim()).collect()
}

/// An exact reversal counts whatever the commit calls itself. Less than that counts for a fix.
fn is_undone(edit: &Edit, added: &HashSet<&str>, removed: &HashSet<&str>) -> bool {
    let is_mostly =
        |lines: &[String], beside: usize, within: &HashSet<&str>, outside: &HashSet<&str>| {
            let lines = lines.iter().map(|line| line.trim());
            let lines: Vec<_> = lines.filter(|line| line.contains(char::is_alphanumeric)).collect();
            let hits =
                lines.iter().filter(|&line| within.contains(line) && !outside.contains(line));
            !lines.is_empty() && 2 * hits.count() >= lines.len() + beside
        };
    let drops = is_mostly(&edit.added, edit.added_beside, removed, added);
    let restores = is_mostly(&edit.removed, 0, added, removed);
    let subject = edit.message.lines().next().unwrap_or_default().to_lowercase();
    let mut words = subject.split(|c: char| !c.is_alphabetic());
    let is_fix = words.any(|word| FIX_STEMS.iter().any(|stem| word.starts_with(stem)))
        || ["fixes #", "closes #"].iter().any(|link| edit.message.to_lowercase().contains(link));
    // To rewrite lines that a fix rewrote is only to go on with them.
    let only_drops = drops && (edit.removed.is_empty() || added.is_empty());
    (drops && restores) || (is_fix && (only_drops || restores))
}
