//! Finds quoted code in a file.
//!
//! Models copy code faithfully but for its white space, and often copy the diff's line numbers
//! and signs with it. So both sides are compared with all white space taken out.
//!
//! Invariant: a match is text that the file holds. Nothing is matched by likeness.

use std::sync::OnceLock;

use domain::Side;

use crate::text::fingerprint;

/// Lines of one side of a file, counted from 1, inclusive.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn contains(self, line: u32) -> bool {
        (self.start..=self.end).contains(&line)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start <= other.end && other.start <= self.end
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Match {
    pub span: Span,
    /// The quote is these lines, whole, and nothing more.
    pub exact: bool,
}

/// A file's text without its white space.
#[derive(Default)]
pub struct Squeezed {
    text: String,
    /// Each line that is not blank: its number, and where it starts in `text`.
    lines: Vec<(u32, usize)>,
    hashes: OnceLock<Vec<u32>>,
}

/// A shorter piece of a line could be anywhere.
const MIN_FRAGMENT: usize = 4;
/// Bounds the work on a file that repeats itself.
const MAX_MATCHES: usize = 2000;

impl Squeezed {
    pub fn new(lines: &[String]) -> Self {
        let mut squeezed = Self::default();
        for (number, line) in (1..).zip(lines) {
            let start = squeezed.text.len();
            squeezed.text.extend(visible(line));
            if squeezed.text.len() > start {
                squeezed.lines.push((number, start));
            }
        }
        squeezed
    }

    /// Each line that is not blank, with its number.
    pub fn lines(&self) -> impl Iterator<Item = (u32, &str)> {
        let lines = self.lines.iter().enumerate();
        lines.map(|(index, &(number, start))| (number, &self.text[start..self.end_of(index)]))
    }

    /// A hash of each of [`Self::lines`].
    pub fn hashes(&self) -> &[u32] {
        self.hashes.get_or_init(|| self.lines().map(|(_, text)| fingerprint([text])).collect())
    }

    /// Every place that `quote` may mean, when this is the file's `side`.
    pub fn find(&self, quote: &str, side: Side) -> Vec<Match> {
        let unfenced = quote.trim_matches(|c: char| c == '`' || c == '\n');
        let unfenced = match quote.trim_start().starts_with("```") {
            true => unfenced.split_once('\n').map_or(unfenced, |(_language, code)| code),
            false => unfenced,
        };
        let bare: Vec<_> = unfenced.lines().filter_map(|line| strip_gutter(line, side)).collect();
        let mut readings = vec![quote.lines().collect(), unfenced.lines().collect(), bare];
        readings.dedup();

        let matches: Vec<_> = readings.iter().flat_map(|lines| self.occurrences(lines)).collect();
        if !matches.is_empty() {
            return matches;
        }
        let openings = readings.iter().filter_map(|lines| before_ellipsis(lines));
        let matches = openings.flat_map(|lines| self.occurrences(lines));
        matches.map(|found| Match { exact: false, ..found }).collect()
    }

    fn occurrences(&self, quote: &[&str]) -> Vec<Match> {
        let needle: String = quote.iter().flat_map(|line| visible(line)).collect();
        let mut matches = Vec::new();
        let mut from = 0;
        while !needle.is_empty()
            && matches.len() < MAX_MATCHES
            && let Some(offset) = self.text[from..].find(&needle)
        {
            let (start, end) = (from + offset, from + offset + needle.len());
            let (first, last) = (self.line_at(start), self.line_at(end - 1));
            let exact = start == self.lines[first].1 && end == self.end_of(last);
            if exact || needle.len() >= MIN_FRAGMENT {
                let span = Span { start: self.lines[first].0, end: self.lines[last].0 };
                matches.push(Match { span, exact });
            }
            from = self.end_of(first);
        }
        matches
    }

    fn line_at(&self, offset: usize) -> usize {
        self.lines.partition_point(|&(_, start)| start <= offset) - 1
    }

    fn end_of(&self, index: usize) -> usize {
        self.lines.get(index + 1).map_or(self.text.len(), |&(_, start)| start)
    }
}

fn visible(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .filter(|&c| !c.is_whitespace() && !c.is_control() && !matches!(c, '\u{feff}' | '␀'))
}

/// `line` without a leading number and sign, or `None` if the sign puts it on the other side.
fn strip_gutter(line: &str, side: Side) -> Option<&str> {
    let unnumbered = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let code = if unnumbered.len() < line.trim_start().len() {
        let rest = unnumbered.strip_prefix([':', '|']).unwrap_or(unnumbered);
        rest.strip_prefix(' ').unwrap_or(rest)
    } else {
        line
    };
    let (own, other) = match side {
        Side::New => ('+', '-'),
        Side::Old => ('-', '+'),
    };
    (!code.starts_with(other)).then(|| code.strip_prefix(own).unwrap_or(code))
}

/// The first run of lines in a quote that leaves some out.
fn before_ellipsis<'a>(lines: &'a [&'a str]) -> Option<&'a [&'a str]> {
    let is_ellipsis = |line: &&str| matches!(line.trim_matches([' ', '\t', '/', '#']), "..." | "…");
    lines.split(is_ellipsis).find(|run| !run.is_empty() && run.len() < lines.len())
}
