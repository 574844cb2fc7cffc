//! Finds lines in a tree by regular expression.
//!
//! The pattern comes from a model and the tree from anyone, so hits, bytes and time are bounded.
//!
//! Invariant: a search that stopped early says so.

use std::time::{Duration, Instant};

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{SearcherBuilder, sinks};

use crate::{EntryKind, Error, MAX_READ_BYTES, Result, Tree, text};

const MAX_BYTES: usize = 512 << 20;
const MAX_TIME: Duration = Duration::from_secs(5);
const MAX_PATTERN_BYTES: usize = 2 << 20;
const MAX_HIT_BYTES: usize = 400;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Search {
    pub hits: Vec<Hit>,
    /// A limit ended the search, so there may be more.
    pub truncated: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hit {
    pub path: String,
    pub line: u32,
    /// The line, or the start of a long one.
    pub text: String,
}

impl Tree {
    /// Up to `limit` matching lines, by path, from the text files that `include` accepts. Files
    /// over [`MAX_READ_BYTES`] are passed over.
    pub fn search(
        &self,
        pattern: &str,
        mut include: impl FnMut(&str) -> bool,
        limit: usize,
    ) -> Result<Search> {
        let matcher = compile(pattern)?;
        let mut searcher = SearcherBuilder::new().bom_sniffing(false).build();
        let reader = self.objects.bulk_reader();
        let (started, mut bytes_read) = (Instant::now(), 0);
        let mut found = Search::default();

        let mut stack = vec![(String::new(), EntryKind::Dir, self.id)];
        while let Some((path, kind, id)) = stack.pop() {
            found.truncated |= bytes_read > MAX_BYTES || started.elapsed() > MAX_TIME;
            if found.truncated {
                break;
            }
            if kind == EntryKind::Dir {
                let slash = if path.is_empty() { "" } else { "/" };
                let entries = reader.entries(id)?.into_iter().rev();
                stack.extend(
                    entries.map(|it| (format!("{path}{slash}{}", it.name), it.kind, it.id)),
                );
            } else if kind == EntryKind::File
                && include(&path)
                && reader.size(id)? <= MAX_READ_BYTES
            {
                let bytes = reader.bytes(id)?;
                bytes_read += bytes.len();
                if !text::is_binary(&bytes) {
                    let sink = sinks::Bytes(|line, raw| Ok(found.add(&path, line, raw, limit)));
                    searcher.search_slice(&matcher, &bytes, sink)?;
                }
            }
        }
        Ok(found)
    }
}

impl Search {
    /// Returns whether there was room.
    fn add(&mut self, path: &str, line: u64, raw: &[u8], limit: usize) -> bool {
        self.truncated = self.hits.len() == limit;
        if !self.truncated {
            let line_text = text::decode_line(raw);
            let text = line_text[..line_text.floor_char_boundary(MAX_HIT_BYTES)].to_owned();
            self.hits.push(Hit { path: path.to_owned(), line: line as u32, text });
        }
        !self.truncated
    }
}

fn compile(pattern: &str) -> Result<RegexMatcher> {
    RegexMatcherBuilder::new()
        .multi_line(true)
        .crlf(true)
        .line_terminator(Some(b'\n'))
        .size_limit(MAX_PATTERN_BYTES)
        .dfa_size_limit(MAX_PATTERN_BYTES)
        .build(pattern)
        .map_err(|error| Error::Pattern(error.to_string().lines().last().unwrap_or("").to_owned()))
}
