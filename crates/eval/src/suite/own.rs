//! Our own format of suite: TOML, with the code in it or in a repository beside it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use domain::Side;
use domain::toml_file::TomlFile;
use serde::{Deserialize, Serialize};

use super::Suite;
use crate::Case;
use crate::case::{Defect, Place, Source};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub labels: Option<String>,
    #[serde(default)]
    pub case: Vec<Entry>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub id: String,
    #[serde(default)]
    pub language: String,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub description: String,
    pub commits: Option<Commits>,
    /// Whole files, each line after a space, `+` or `-`.
    #[serde(default, skip_serializing)]
    pub changed: BTreeMap<String, String>,
    #[serde(default, skip_serializing)]
    pub unchanged: BTreeMap<String, String>,
    #[serde(default)]
    pub defect: Vec<Label>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Commits {
    pub repository: PathBuf,
    pub base: String,
    pub head: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Label {
    pub path: String,
    pub quote: Option<String>,
    pub lines: Option<[u32; 2]>,
    pub side: Option<Side>,
    #[serde(default)]
    pub keywords: Vec<String>,
    pub description: String,
}

pub fn read(path: &Path, text: &str, suite: &mut Suite) -> anyhow::Result<()> {
    let name = path.display().to_string();
    let file: File = TomlFile::new(&name, text.as_bytes())?.parse()?;
    suite.labels.extend(file.labels);
    for entry in file.case {
        let place = format!("{name}, case `{}`", entry.id);
        suite.cases.push(entry.into_case(path.parent().unwrap_or(path)).context(place)?);
    }
    Ok(())
}

impl Entry {
    fn into_case(self, folder: &Path) -> anyhow::Result<Case> {
        let Self { id, language, tags, title, description, commits, changed, unchanged, defect } =
            self;
        let source = match commits {
            None if !changed.is_empty() => files(&changed, unchanged)?,
            Some(Commits { repository, base, head }) if changed.len() + unchanged.len() == 0 => {
                Source::Commits {
                    repository: Path::new(".").join(folder).join(repository),
                    base,
                    head,
                }
            }
            _ => bail!("give either `changed` or `commits`"),
        };
        let defects = defect.into_iter().map(|label| label.into_defect(&source));
        let defects = defects.collect::<Result<_, _>>()?;
        Ok(Case {
            id,
            language: language.to_lowercase(),
            tags,
            title,
            description,
            source,
            defects,
        })
    }
}

fn files(
    changed: &BTreeMap<String, String>,
    unchanged: BTreeMap<String, String>,
) -> anyhow::Result<Source> {
    let (mut before, mut after) = (unchanged.clone(), unchanged);
    for (path, text) in changed {
        ensure!(!after.contains_key(path), "{path} is both changed and unchanged");
        for (number, line) in (1..).zip(text.lines()) {
            // Editors strip the one space of a blank line.
            let (sides, code) = match line.split_at_checked(1) {
                _ if line.is_empty() => (vec![&mut before, &mut after], ""),
                Some((" ", code)) => (vec![&mut before, &mut after], code),
                Some(("-", code)) => (vec![&mut before], code),
                Some(("+", code)) => (vec![&mut after], code),
                _ => bail!("line {number} of {path} must start with a space, `+` or `-`"),
            };
            for side in sides {
                side.entry(path.clone()).or_default().extend([code, "\n"]);
            }
        }
    }
    Ok(Source::Files { before, after })
}

impl Label {
    fn into_defect(self, source: &Source) -> anyhow::Result<Defect> {
        let Self { path, quote, lines, side, keywords, description } = self;
        let side = side.unwrap_or(Side::New);
        let text = match source {
            Source::Files { before, after } => {
                let text = if side == Side::Old { before } else { after }.get(&path);
                Some(text.with_context(|| format!("a defect is in {path}, which the case lacks"))?)
            }
            _ => None,
        };
        let lines = match (lines, quote, text) {
            (Some([first, last]), None, _) if (1..=last).contains(&first) => first..=last,
            (None, Some(quote), Some(text)) => lines_of(&quote, text).context(path.clone())?,
            _ => bail!("a defect needs `lines = [first, last]`, or a `quote` from `changed`"),
        };
        let places = vec![Place { path, side, lines }];
        Ok(Defect { places, keywords, category: None, description })
    }
}

fn lines_of(quote: &str, text: &str) -> anyhow::Result<RangeInclusive<u32>> {
    let quote = quote.trim();
    let line_at = |offset| text[..offset].matches('\n').count() as u32 + 1;
    match text.match_indices(quote).take(2).collect::<Vec<_>>()[..] {
        [(start, _)] => Ok(line_at(start)..=line_at(start + quote.len())),
        [] => bail!("the quote {quote:?} is not in the file"),
        _ => bail!("the quote {quote:?} is in the file more than once"),
    }
}
