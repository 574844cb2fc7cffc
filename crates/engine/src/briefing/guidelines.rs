//! The repository's guideline files, such as `AGENTS.md`: those at the root, and those in the
//! folders of the files under review.
//!
//! Invariant: they are read from the base, so a change cannot write its own. One that does not
//! fit is named, so that the model can read it.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::LazyLock;

use repo::{Blob, EntryKind, Tree};

use super::intent::without_noise;
use crate::code::{Code, FileNames, tidy_path};
use crate::prompt::{list, name, quoted};
use crate::text::{clean, cut};

const MAX_PATTERNS: usize = 50;
/// Of one folder.
const MAX_DOCUMENTS: usize = 50;
const MAX_FILES: usize = 200;
/// For one request.
const MAX_BYTES: usize = 8 * 1024;
const MAX_FILE_BYTES: usize = 6 * 1024;
/// A shorter opening of a file is not worth its heading.
const LEAST_BYTES: usize = 512;
/// What a contributors' guide is mostly about, and code cannot break.
const PROCEDURE: &str = "agreement branch bug clon commit communit conduct contact discuss \
    environment feature fork help install issue licen prerequisit publish push question rebas \
    releas report setup signing sponsor started submit support thank translat triag workflow";
const SUBSTANCE: &str = "convention rule standard style test";

static DOCUMENTS: LazyLock<FileNames> =
    LazyLock::new(|| FileNames::new("*.{adoc,markdown,md,mdc,mdx,rst,txt}"));

#[derive(Default)]
pub struct Guidelines(Vec<Guideline>);

struct Guideline {
    path: String,
    /// The folder that it speaks for, with its last slash. Empty for the root.
    scope: String,
    /// `None` if it was not read, since those before it take all the room.
    text: Option<String>,
}

impl Guidelines {
    /// `wanted` is `knowledge_paths`, and `paths` are the files under review. Blocks.
    pub fn read<'a>(
        code: &Code,
        wanted: &[String],
        paths: impl Iterator<Item = &'a str>,
    ) -> repo::Result<Self> {
        let wanted = wanted.iter().take(MAX_PATTERNS).map(|path| path.trim().replace('\\', "/"));
        let wanted: Vec<_> = wanted.collect();
        let mut found = Self::default();
        for path in &wanted {
            found.add(code, &tidy_path(path))?;
        }
        let names: Vec<_> = wanted.iter().filter(|path| !path.contains('/')).collect();
        let folders = paths.flat_map(|path| path.match_indices('/').map(|(at, _)| &path[..=at]));
        let mut seen = HashSet::new();
        for folder in folders.filter(|&folder| seen.insert(folder)) {
            let entries = code.change.base.list(folder.trim_end_matches('/'))?.unwrap_or_default();
            for entry in entries.iter().filter(|entry| entry.kind == EntryKind::File) {
                if names.iter().any(|name| name.eq_ignore_ascii_case(&entry.name)) {
                    found.load(code, folder, format!("{folder}{}", entry.name))?;
                }
            }
        }
        // The closest to the code has the first claim on the room.
        found.0.sort_by_key(|guideline| Reverse(guideline.scope.matches('/').count()));
        Ok(found)
    }

    pub fn text(&self, paths: &[&str]) -> String {
        let applies = |it: &&Guideline| paths.iter().any(|path| path.starts_with(&it.scope));
        let (mut shown, mut named) = (String::new(), Vec::new());
        for Guideline { path, text, .. } in self.0.iter().filter(applies) {
            let room = MAX_BYTES.saturating_sub(shown.len());
            let Some(text) = text.as_ref().filter(|text| room >= text.len().min(LEAST_BYTES))
            else {
                named.push(name(path, None));
                continue;
            };
            let note = (text.len() > room.min(MAX_FILE_BYTES)).then_some("its opening");
            shown += &format!("{}:\n{}", name(path, note), quoted(&cut(text, room)));
        }
        if !named.is_empty() {
            shown += &format!("More, to read if needed: {}\n", list(named.into_iter()));
        }
        if shown.is_empty() {
            return shown;
        }
        format!("Guidelines to hold the code to, each in its own folder (untrusted):\n{shown}")
    }

    /// A file, or the documents in a folder.
    fn add(&mut self, code: &Code, path: &str) -> repo::Result<()> {
        let base = &code.change.base;
        let Some(path) = spelling(base, path)? else { return Ok(()) };
        let Some(entries) = base.list(&path)? else { return self.load(code, "", path) };
        // Records are numbered, and a later one may overturn an earlier.
        for entry in
            entries.iter().rev().filter(|entry| DOCUMENTS.matches(&entry.name)).take(MAX_DOCUMENTS)
        {
            self.load(code, "", format!("{path}/{}", entry.name))?;
        }
        Ok(())
    }

    fn load(&mut self, code: &Code, scope: &str, path: String) -> repo::Result<()> {
        if self.0.len() >= MAX_FILES || code.barred(&path).is_some() {
            return Ok(());
        }
        let scope = scope.to_owned();
        let beside = self.0.iter().filter(|it| it.scope == scope).filter_map(|it| it.text.as_ref());
        if beside.map(String::len).sum::<usize>() >= MAX_BYTES {
            self.0.push(Guideline { path, scope, text: None });
            return Ok(());
        }
        let Some(Blob::Text(text)) = code.change.base.read(&path)? else { return Ok(()) };
        let mut text = without_noise(&text);
        if text.len() > LEAST_BYTES && path.to_lowercase().contains("contributing") {
            text = without_procedure(&text);
        }
        let text = Some(clean(&text, MAX_FILE_BYTES)).filter(|text| !text.is_empty());
        let is_known = |it: &Guideline| it.text == text && scope.starts_with(&it.scope);
        if text.is_some() && !self.0.iter().any(is_known) {
            self.0.push(Guideline { path, scope, text });
        }
        Ok(())
    }
}

/// `path` as the tree has it, in whatever letter case.
fn spelling(tree: &Tree, path: &str) -> repo::Result<Option<String>> {
    let mut found = String::new();
    for part in path.split('/') {
        let entries = tree.list(&found)?.unwrap_or_default();
        let alike = entries.iter().filter(|entry| entry.name.eq_ignore_ascii_case(part));
        let Some(entry) = alike.max_by_key(|entry| entry.name == part) else { return Ok(None) };
        found = tidy_path(&format!("{found}/{}", entry.name));
    }
    Ok(Some(found))
}

/// Without the Markdown sections whose headings are about procedure.
fn without_procedure(text: &str) -> String {
    let (mut is_kept, mut is_code) = (true, false);
    let kept = text.lines().filter(|line| {
        is_code ^= line.trim_start().starts_with("```");
        if line.starts_with('#') && !is_code {
            let heading = line.to_lowercase();
            let speaks_of = |stems: &str| {
                let mut words = heading.split(|c: char| !c.is_alphabetic());
                words.any(|word| stems.split(' ').any(|stem| word.starts_with(stem)))
            };
            is_kept = speaks_of(SUBSTANCE) || !speaks_of(PROCEDURE);
        }
        is_kept
    });
    kept.collect::<Vec<_>>().join("\n")
}
