//! What a reviewer is told, and how code is written for any model.
//!
//! A call is saved under its text, and providers cache by prefix. So a prompt holds no commit id
//! and no time, and what changes least comes first.
//!
//! Invariant: each line of untrusted text starts with a number or `>`, and a path stays on its
//! line, so neither can pass for a part of the prompt.

use domain::{FileStatus, ReviewSettings};
use repo::{Line, LineKind};

use crate::code::Code;
use crate::plan::{Group, MAX_LINE_BYTES, Plan};
use crate::text::{clean, clean_line, cut};

const PERSONA: &str = include_str!("../prompts/persona.txt");
const CONTRACT: &str = include_str!("../prompts/review.txt");
const PART: &str = include_str!("../prompts/part.txt");

/// Stands where lines are left out.
pub const GAP: &str = "...\n";
const MAX_TITLE_BYTES: usize = 300;
const MAX_DESCRIPTION_BYTES: usize = 3000;
const MAX_NAMES: usize = 20;
/// How much is shown of an overlong line that the change did not add.
const LONG_LINE_OPENING: usize = 200;

/// The text that all groups of one review share.
pub struct Briefing {
    pub system: String,
    opening: String,
}

impl Briefing {
    pub fn new(
        settings: &ReviewSettings,
        title: &str,
        description: &str,
        code: &Code,
        plan: &Plan,
    ) -> Self {
        let custom = settings.prompt.system.as_deref().filter(|text| !text.trim().is_empty());
        let system = format!("{}\n\n{CONTRACT}", custom.unwrap_or(PERSONA).trim());

        let mut opening = String::new();
        let title = clean_line(title, MAX_TITLE_BYTES);
        let intent = format!("{title}\n{}", clean(description.trim(), MAX_DESCRIPTION_BYTES));
        if !intent.trim().is_empty() {
            opening += &format!("Title and description (untrusted):\n{}", quoted(intent.trim()));
        }
        let mut omitted: Vec<_> = (plan.files.iter())
            .filter(|file| file.status != FileStatus::Reviewed && code.barred(&file.path).is_none())
            .collect();
        omitted.sort_by_key(|file| file.status != FileStatus::Unread);
        if !omitted.is_empty() {
            let names = omitted.iter().map(|file| name(&file.path, file.reason.as_deref()));
            opening += &format!("\nAlso changed, and not shown: {}\n", list(names));
        }
        Self { system, opening }
    }

    pub fn prompt(&self, group: &Group, is_part: bool) -> String {
        format!("{}{}{}", self.opening, if is_part { PART } else { "" }, group.text())
    }

    /// The most bytes that it adds to a group's.
    pub fn size(&self) -> usize {
        self.system.len() + self.opening.len() + PART.len()
    }
}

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
