//! What people and other programs have said about a change, as a prompt quotes it.
//!
//! Anyone can open an issue or write a comment, and a check prints whatever the change has it print.
//!
//! Invariant: every line of it is quoted, has its secrets redacted, and is bounded.

use domain::Intent;

use crate::code::Code;
use crate::prompt::quoted;
use crate::text::{clean, clean_line};

const MAX_NAME_BYTES: usize = 300;
const MAX_DESCRIPTION_BYTES: usize = 3000;
const MAX_STEERING_BYTES: usize = 1000;

/// For each list: how many items are shown, and how many bytes of each.
const ISSUES: (usize, usize) = (3, 1500);
const CHECKS: (usize, usize) = (5, 400);
const REPORTS: (usize, usize) = (20, 4000);
const REMARKS: (usize, usize) = (20, 600);
/// No list grows once it is this long.
const MAX_SECTION_BYTES: usize = 8000;

/// What the change is for.
pub fn purpose(intent: &Intent) -> String {
    let own = (intent.title.clone(), intent.description.as_str());
    let issues = intent.issues.iter().map(|it| (format!("#{} {}", it.number, it.title), &*it.body));
    section("Title and description (untrusted):", [own], (1, MAX_DESCRIPTION_BYTES))
        + &section("Issues that it closes (untrusted):", issues, ISSUES)
}

/// What its author knows already.
pub fn circumstances(intent: &Intent) -> String {
    let checks = intent.failed_checks.iter().map(|it| (it.name.clone(), &*it.summary));
    let reports = intent.reported.iter().map(|it| (format!("{}:", it.source), &*it.text));
    section("Checks that fail on this commit (untrusted). Look for the cause:", checks, CHECKS)
        + &section("Already reported elsewhere (untrusted). Do not repeat it:", reports, REPORTS)
}

pub fn steering(intent: &Intent) -> String {
    match clean_line(&intent.steering, MAX_STEERING_BYTES).as_str() {
        "" => String::new(),
        text => {
            format!("\nReview all of it, but a maintainer asks for care with:\n{}", quoted(text))
        }
    }
}

/// The latest of it. A thread on a barred file may quote that file, so it is left out.
pub fn discussion(intent: &Intent, code: &Code) -> String {
    let remarks = intent.discussion.iter().rev();
    let open = remarks.filter(|it| it.path.as_ref().is_none_or(|path| code.barred(path).is_none()));
    let remarks = open.map(|remark| {
        let place = remark.path.as_ref().map(|path| format!(", on {path}")).unwrap_or_default();
        (format!("{}{place}:", remark.author), &*remark.text)
    });
    section("The discussion, the newest first (untrusted):", remarks, REMARKS)
}

/// Each item is a name and a text. With none, there is no heading either.
fn section<'a>(
    heading: &str,
    items: impl IntoIterator<Item = (String, &'a str)>,
    (most, bytes_each): (usize, usize),
) -> String {
    let mut shown = String::new();
    for (name, text) in items.into_iter().take(most) {
        if shown.len() < MAX_SECTION_BYTES {
            let text = clean(&without_noise(text), bytes_each);
            shown += &quoted(format!("{}\n{text}", clean_line(&name, MAX_NAME_BYTES)).trim());
        }
    }
    if shown.is_empty() { shown } else { format!("\n{heading}\n{shown}") }
}

/// Without blank lines and HTML comments. Templates are full of those, and a comment is where
/// words for the model are hidden from people.
pub fn without_noise(text: &str) -> String {
    let (mut visible, mut rest) = (String::new(), text);
    while let Some((before, comment)) = rest.split_once("<!--")
        && let Some((_, after)) = comment.split_once("-->")
    {
        visible += before;
        rest = after;
    }
    visible += rest;
    let lines = visible.lines().map(str::trim_end).filter(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join("\n")
}
