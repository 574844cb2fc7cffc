//! Cuts a file's diff into edits, which are the hunks that the ledger knows.
//!
//! Git's own hunks will not do: a new file is one hunk however long, and two hunks become one
//! when a push lands between them. An edit is all that changed in one function, or one
//! paragraph of changed lines outside any.
//!
//! Invariant: every changed line is in exactly one edit, and an edit's id changes whenever its
//! lines or what is around them do. Line numbers and commits have no part in it.

use std::collections::HashMap;
use std::ops::Range;

use domain::{Digest, Finding, Side};
use repo::{ChangedFile, Hunk, Line, LineKind};
use serde_json::json;

use super::outline::Outline;
use crate::quote::Span;

/// As in git's own hunks.
const CONTEXT: usize = 3;
/// Text with no blank lines is cut about this often, at places that its content chooses.
const LINES_TO_A_CUT: u32 = 32;

pub struct Edit {
    pub id: Digest,
    /// Its place among all the lines of the file's diff.
    pub lines: Range<usize>,
    /// Where it begins in the head. For a removal, that is the line above.
    pub at: u32,
    removed: Option<Span>,
    added: Option<Span>,
}

impl Edit {
    /// What a diff's lines do not say, such as a rename.
    pub fn of_file(file: &ChangedFile, terms: Digest) -> Self {
        let ChangedFile { path, old_path, kind, .. } = file;
        let what = json!([path, old_path, *kind as u8]).to_string();
        Self {
            id: Digest::of([terms.as_ref(), what.as_bytes()]),
            lines: 0..0,
            at: 0,
            removed: None,
            added: None,
        }
    }

    /// For a changed line of the edit's own file.
    pub fn has(&self, line: &Line) -> bool {
        match line.new {
            Some(number) => self.added.is_some_and(|span| span.contains(number)),
            None => self.removed.zip(line.old).is_some_and(|(span, number)| span.contains(number)),
        }
    }

    /// For a finding in the edit's own file.
    pub fn holds(&self, finding: &Finding) -> bool {
        let span = if finding.side == Side::New { self.added } else { self.removed };
        span.is_some_and(|span| span.overlaps(Span { start: finding.line, end: finding.end_line }))
    }
}

/// A line of a diff, with where it stands in the head.
struct Placed<'a> {
    line: &'a Line,
    /// For a removed line, the first of those that replace it, or else the one above.
    at: u32,
}

/// Places among a diff's lines.
struct Run {
    lines: Range<usize>,
    /// The first that is not blank, if there is one.
    first: usize,
}

pub fn cut(hunks: &[Hunk], outline: &Outline, terms: Digest) -> Vec<Edit> {
    let placed: Vec<_> = hunks.iter().flat_map(place).collect();
    let mut runs: Vec<Run> = Vec::new();
    for index in (0..placed.len()).filter(|&index| is_changed(placed[index].line)) {
        match runs.last_mut() {
            Some(run) if goes_on(&placed, run, index, outline) => {
                run.lines.end = index + 1;
                if is_blank(placed[run.first].line) {
                    run.first = index;
                }
            }
            _ => runs.push(Run { lines: index..index + 1, first: index }),
        }
    }
    let mut edits: Vec<_> =
        runs.into_iter().map(|run| edit(&placed, run, outline, terms)).collect();
    tell_copies_apart(&mut edits);
    edits
}

/// The diff as if only these edits were new, with the usual lines around them. What other edits
/// added stands as unchanged code.
pub fn only<'a>(hunks: &[Hunk], edits: impl Iterator<Item = &'a Edit>) -> Vec<Hunk> {
    let mut wanted = vec![false; hunks.iter().map(|hunk| hunk.lines.len()).sum()];
    edits.for_each(|edit| wanted[edit.lines.clone()].fill(true));
    let (mut wanted, mut shown) = (wanted.into_iter(), Vec::new());
    for hunk in hunks {
        let lines = hunk.lines.iter().zip(&mut wanted).filter_map(|(line, is_wanted)| {
            let kind = if is_wanted { line.kind } else { LineKind::Context };
            (is_wanted || line.kind != LineKind::Removed).then(|| Line { kind, ..line.clone() })
        });
        let lines: Vec<_> = lines.collect();
        let is_near = |index: usize| {
            lines[index.saturating_sub(CONTEXT)..]
                .iter()
                .take(index.min(CONTEXT) + CONTEXT + 1)
                .any(is_changed)
        };
        let near: Vec<_> = (0..lines.len()).filter(|&index| is_near(index)).collect();
        for run in near.chunk_by(|a, b| a + 1 == *b) {
            let lines = lines[run[0]..][..run.len()].to_vec();
            let numbers = |number: fn(&Line) -> Option<u32>, else_at: u32| {
                span(lines.iter().filter_map(number))
                    .map_or(else_at..else_at, |it| it.start..it.end + 1)
            };
            let (old, new) =
                (numbers(|it| it.old, hunk.old.start), numbers(|it| it.new, hunk.new.start));
            shown.push(Hunk { old, new, lines });
        }
    }
    shown
}

fn place(hunk: &Hunk) -> Vec<Placed<'_>> {
    let (mut placed, mut above) = (Vec::new(), hunk.new.start - 1);
    for block in hunk.lines.chunk_by(|a, b| is_changed(a) && is_changed(b)) {
        let replacement = block.iter().find_map(|line| line.new).unwrap_or(above);
        placed
            .extend(block.iter().map(|line| Placed { line, at: line.new.unwrap_or(replacement) }));
        above = placed.last().map_or(above, |last| last.at);
    }
    placed
}

/// Whether the changed line at `index` belongs with the run before it.
fn goes_on(placed: &[Placed], run: &Run, index: usize, outline: &Outline) -> bool {
    let (first, last, next) = (&placed[run.first], &placed[run.lines.end - 1], &placed[index]);
    let touches = run.lines.end == index;
    match [first, next].map(|line| outline.function_at(line.at)) {
        _ if touches && (is_blank(first.line) || is_blank(next.line) || next.at == last.at) => true,
        [Some(one), Some(other)] => one.lines == other.lines,
        [None, None] => {
            let is_cut = Digest::of([&next.line.text]).short().is_multiple_of(LINES_TO_A_CUT);
            touches && !is_blank(last.line) && !is_cut
        }
        _ => false,
    }
}

fn edit(placed: &[Placed], Run { lines, first }: Run, outline: &Outline, terms: Digest) -> Edit {
    let changed =
        |lines: Range<usize>| placed[lines].iter().map(|it| it.line).filter(|it| is_changed(it));
    let at = placed[first].at;
    let around = match outline.function_at(at) {
        Some(function) => function.text,
        None => Digest::of([
            neighbor(placed[..first].iter().rev()),
            neighbor(placed[lines.end..].iter()),
        ]),
    };
    // The blank lines between two definitions go now with one and now with the other.
    let last = (first..lines.end).rfind(|&index| !is_blank(placed[index].line)).unwrap_or(first);
    let sign = |line: &Line| if line.kind == LineKind::Added { "+" } else { "-" };
    let text = Digest::of(changed(first..last + 1).flat_map(|line| [sign(line), &line.text]));
    Edit {
        id: Digest::of([terms, Digest::of([outline.name_at(at)]), around, text]),
        at,
        removed: span(changed(lines.clone()).filter_map(|line| line.old)),
        added: span(changed(lines.clone()).filter_map(|line| line.new)),
        lines,
    }
}

/// The nearest line of the head that says something.
fn neighbor<'a>(outward: impl Iterator<Item = &'a Placed<'a>>) -> &'a str {
    let mut near = outward.map(|it| it.line).filter(|line| line.new.is_some()).take(CONTEXT);
    near.find(|line| !is_blank(line)).map_or("", |line| &line.text)
}

/// Nothing says which of two like edits is the newer, so when their number changes all are new.
fn tell_copies_apart(edits: &mut [Edit]) {
    let mut copies: HashMap<Digest, Vec<usize>> = HashMap::new();
    for (index, edit) in edits.iter().enumerate() {
        copies.entry(edit.id).or_default().push(index);
    }
    for (id, places) in copies.into_iter().filter(|(_, places)| places.len() > 1) {
        for (occurrence, &index) in places.iter().enumerate() {
            let which = format!("{occurrence} of {}", places.len());
            edits[index].id = Digest::of([id.as_ref(), which.as_bytes()]);
        }
    }
}

/// `numbers` are in order.
fn span(mut numbers: impl DoubleEndedIterator<Item = u32>) -> Option<Span> {
    let start = numbers.next()?;
    Some(Span { start, end: numbers.next_back().unwrap_or(start) })
}

pub fn is_changed(line: &Line) -> bool {
    line.kind != LineKind::Context
}

fn is_blank(line: &Line) -> bool {
    line.text.trim().is_empty()
}
