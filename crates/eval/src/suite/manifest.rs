//! A manifest of real commits, one JSON object to a line: reversed fixes and clean controls.

use std::path::Path;

use domain::{Side, json_file};
use serde::Deserialize;

use super::clone_of;
use crate::Case;
use crate::case::{Defect, Place, Source};

#[derive(Deserialize)]
struct Entry {
    id: String,
    repo: String,
    language: String,
    base: String,
    /// The head is `base`, with `paths` taken from this commit.
    source: String,
    paths: Vec<String>,
    /// Null in a clean case. Left out, it would turn a typing slip into one.
    #[serde(deserialize_with = "Option::deserialize")]
    defect: Option<Label>,
}

#[derive(Deserialize)]
struct Label {
    path: String,
    start_line: u32,
    end_line: u32,
    description: String,
}

pub fn read(name: &str, text: &str, clones: &Path) -> anyhow::Result<Vec<Case>> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    lines.map(|(number, line)| Ok(case(json_file::parse(name, number, line)?, clones))).collect()
}

fn case(entry: Entry, clones: &Path) -> Case {
    let Entry { id, repo, language, base, source, paths, defect } = entry;
    let defect = defect.map(|Label { path, start_line, end_line, description }| Defect {
        places: vec![Place { path, side: Side::New, lines: start_line..=end_line }],
        description,
        ..Defect::default()
    });
    let repository = clone_of(&repo, clones);
    let source = Source::Graft { repository, commit: base, other: source, paths, reversed: false };
    Case::untitled(id, &language, source, defect.into_iter().collect())
}
