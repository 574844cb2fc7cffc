//! AACR-Bench's `positive_samples.json` (Zhang et al., arXiv:2601.19494).
//!
//! Its `source_commit` is often not where the branch began, so the change runs from the merge base.

use std::path::Path;

use anyhow::Context;
use domain::{Side, json_file};
use serde::Deserialize;

use super::clone_of;
use crate::Case;
use crate::case::{Defect, Place, Source};

pub const LABELS: &str = "by AACR-Bench's contributors";

#[derive(Deserialize)]
struct Sample {
    #[serde(rename = "githubPrUrl")]
    url: String,
    project_main_language: String,
    source_commit: String,
    target_commit: String,
    comments: Vec<Comment>,
}

#[derive(Deserialize)]
struct Comment {
    note: String,
    path: String,
    side: String,
    from_line: u32,
    to_line: u32,
}

pub fn read(name: &str, text: &str, clones: &Path) -> anyhow::Result<Vec<Case>> {
    let samples: Vec<Sample> = json_file::parse(name, 1, text)?;
    let cases = samples.into_iter().enumerate().map(|(index, sample)| {
        let problem = format!("{name}, key `[{index}].githubPrUrl`: expected a pull request's URL");
        case(sample, clones).context(problem)
    });
    cases.collect()
}

fn case(sample: Sample, clones: &Path) -> Option<Case> {
    let parts: Vec<_> = sample.url.trim_end_matches('/').split('/').collect();
    let [.., owner, repository, "pull", number] = parts[..] else { return None };
    let id = format!("{owner}+{repository}-{number}").replace('.', "_");
    let source = Source::Commits {
        repository: clone_of(&format!("{owner}/{repository}"), clones),
        base: sample.source_commit,
        head: sample.target_commit,
    };
    let defects = sample.comments.into_iter().map(defect).collect();
    Some(Case::untitled(id, &sample.project_main_language, source, defects))
}

fn defect(Comment { note, path, side, from_line, to_line }: Comment) -> Defect {
    let side = if side.eq_ignore_ascii_case("left") { Side::Old } else { Side::New };
    // Some of its ranges run backwards.
    let lines = from_line.min(to_line)..=from_line.max(to_line);
    Defect { places: vec![Place { path, side, lines }], description: note, ..Defect::default() }
}
