//! Puts the checked suggestions on a new branch.
//!
//! A branch in the repository runs its workflows with its secrets, as a fork's does not.
//!
//! Invariant: nothing from a fork and nothing under `.github` is committed, and a suggestion
//! replaces only the very lines that it was shown beside.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use domain::words::count;
use domain::{Failure, Finding, FindingId, Ledger};
use github::{NewBranch, NewFile};
use repo::{Tree, Verbatim};

use super::{Response, Talk, Trouble};
use crate::prepare::blocking;
use crate::text::untrusted;

impl Talk<'_> {
    pub(super) async fn fix(&self, ledger: &Ledger) -> Result<Response, Trouble> {
        let prepared = self.prepared()?;
        prepared.comparison.clone()?;
        if !self.settings.fix || !self.settings.enabled {
            return Ok(Response::say(
                "`/review fix` is off for this repository. The setting `fix` allows it.",
            ));
        } else if prepared.pull_request.from_fork {
            return Ok(Response::say(
                "I make no branch from a fork's code, because it would run with this repository's secrets.",
            ));
        }
        let (head, number) = (&prepared.pull_request.head, self.pull.number);
        let tree = prepared.change().await?.head;
        let (parent_tree, findings) =
            (tree.sha(), ledger.open().filter(|it| is_fixable(it)).cloned().collect());
        let (files, applied) = blocking(move || patch(&tree, findings)).await?;
        if applied.is_empty() {
            return Ok(Response::say(
                "No open finding has a checked suggestion that fits this commit, outside `.github`.",
            ));
        }

        let ids = applied.iter().map(|id| format!("`{id}`")).collect::<Vec<_>>().join(", ");
        let branch = NewBranch {
            prefix: format!("plumbline/fix-{number}-{}", head.short()),
            parent: head.clone(),
            parent_tree,
            message: format!("Apply review suggestions\n\nFor the findings {ids} on #{number}."),
            files,
        };
        let name = self.pull.repo.create_branch(&branch).await?;
        let page = self.pull.repo.page(&format!("compare/{head}...{name}"));
        let left = match ledger.open().count() - applied.len() {
            0 => String::new(),
            left => format!(" That leaves {} to mend by hand.", count(left, "finding")),
        };
        Ok(Response::say(format!(
            "[`{name}`]({page}) has {} applied: {ids}.{left} I have not run it. To take it:\n\n\
             ```sh\ngit pull origin {name}\n```",
            count(applied.len(), "suggestion"),
        )))
    }
}

/// A suggestion that was not fit to show is not fit to commit.
fn is_fixable(finding: &Finding) -> bool {
    finding.verified
        && finding.suggestion.as_deref().and_then(untrusted::suggestion).is_some()
        && !finding.path.to_ascii_lowercase().starts_with(".github/")
}

/// The changed files, and the findings whose suggestions are in them. Blocks.
fn patch(
    tree: &Tree,
    mut findings: Vec<Finding>,
) -> Result<(Vec<NewFile>, Vec<FindingId>), Failure> {
    // From the bottom up, so that one edit moves no other's lines.
    findings.sort_by_key(|finding| Reverse(finding.line));
    let mut by_path = BTreeMap::<_, Vec<_>>::new();
    findings.iter().for_each(|finding| by_path.entry(&finding.path).or_default().push(finding));

    let (mut files, mut applied) = (Vec::new(), Vec::new());
    for (path, findings) in by_path {
        let Some(Verbatim { mut text, executable }) = tree.verbatim(path)? else { continue };
        let (before, mut edited_from) = (applied.len(), u32::MAX);
        for finding in findings {
            let suggestion =
                finding.suggestion.as_deref().filter(|_| finding.end_line < edited_from);
            if let Some(edited) =
                suggestion.and_then(|new| replace(&text, finding.line, &finding.evidence, new))
            {
                (text, edited_from) = (edited, finding.line);
                applied.push(finding.id.clone());
            }
        }
        if applied.len() > before {
            files.push(NewFile { path: path.clone(), text, executable });
        }
    }
    Ok((files, applied))
}

/// `text` with `new` in place of `old`, if that is what stands from `line` on. Line ends and a byte
/// order mark stay as the file has them.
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
