//! Writes findings' suggestions into a file's text.
//!
//! Invariant: a suggestion replaces only the very lines that it was shown beside. Line ends and a
//! byte order mark stay as the file has them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::Finding;

/// The findings whose suggestions may be applied, by path. A suggestion was checked for syntax
/// when it was kept, and its finding must have been verified.
pub fn by_path<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
) -> BTreeMap<&'a str, Vec<&'a Finding>> {
    let mut by_path = BTreeMap::<_, Vec<_>>::new();
    for finding in findings.into_iter().filter(|it| it.verified && it.suggestion.is_some()) {
        by_path.entry(finding.path.as_str()).or_default().push(finding);
    }
    by_path
}

/// Returns the findings whose suggestions went in. Of two that overlap, only the lower does.
pub fn apply<'a>(text: &mut String, mut findings: Vec<&'a Finding>) -> Vec<&'a Finding> {
    // From the bottom up, so that one edit moves no other's lines.
    findings.sort_by_key(|finding| Reverse(finding.line));
    let mut edited_from = u32::MAX;
    findings.retain(|finding| {
        let suggestion = finding.suggestion.as_deref().filter(|_| finding.end_line < edited_from);
        let edited = suggestion.and_then(|new| replace(text, finding.line, &finding.evidence, new));
        edited.map(|edited| (*text, edited_from) = (edited, finding.line)).is_some()
    });
    findings
}

/// `text` with `new` in place of `old`, if that is what stands from `line` on.
fn replace(text: &str, line: u32, old: &str, new: &str) -> Option<String> {
    let body = text.trim_start_matches('\u{feff}');
    let mut lines = body.split_inclusive('\n');
    let above: usize = lines.by_ref().take(line as usize - 1).map(str::len).sum();
    let replaced: String = lines.take(old.split('\n').count()).collect();
    if !replaced.lines().eq(old.split('\n')) {
        return None;
    }
    let start = text.len() - body.len() + above;
    let is_crlf = if replaced.contains('\n') { &replaced } else { text }.contains("\r\n");
    let ending = if is_crlf { "\r\n" } else { "\n" };
    let last = if replaced.ends_with('\n') && !new.is_empty() { ending } else { "" };
    let new = new.lines().collect::<Vec<_>>().join(ending);
    Some(format!("{}{new}{last}{}", &text[..start], &text[start + replaced.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_the_file_as_it_was_saved() {
        for (text, line, new, edited) in [
            ("a\nb\nc\n", 2, "x\ny", "a\nx\ny\nc\n"),
            ("\u{feff}b\r\nc\r\n", 1, "x\ny", "\u{feff}x\r\ny\r\nc\r\n"),
            ("a\r\nb", 2, "x\ny", "a\r\nx\r\ny"),
            ("a\nb\nc\n", 2, "", "a\nc\n"),
        ] {
            assert_eq!(replace(text, line, "b", new).as_deref(), Some(edited));
        }
    }

    #[test]
    fn other_lines_than_those_quoted_are_never_replaced() {
        for line in [1, 3, 9] {
            assert_eq!(replace("a\nb\n", line, "b", "x"), None);
        }
    }
}
