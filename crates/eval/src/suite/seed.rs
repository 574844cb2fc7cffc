//! Starts a case from a saved review, for a person to finish.

use std::path::Path;

use anyhow::{Context, ensure};
use domain::feedback::Verdict;
use domain::{Finding, Side};
use repo::{Archive, Blob};

use super::own::{Commits, Entry, File, Label};
use crate::Saved;

const ADVICE: &str = "\
# Each defect is a finding that nobody rejected. Delete those that are wrong, add those that were
# missed, and give each the `keywords` of which a right finding would use at least one.
";

/// A suite of one case. The review was of a change onto `base`, in the repository at `root`.
pub async fn case_from(saved: &Saved, root: &Path, base: &str) -> anyhow::Result<String> {
    let head = saved.result.head.as_ref().context("the review was of no commit")?;
    let archive = Archive::open(root).await?;
    let base = archive.merge_base(base, head.as_str()).await?;
    ensure!(
        base != *head,
        "{} is part of the base; commit the change and review it again, or name an earlier --base",
        head.short()
    );
    let tree = archive.scratch.commit(head)?;
    let mut defect = Vec::new();
    for finding in &saved.result.findings {
        let is_there = |text: &str| {
            let lines = text.lines().skip(finding.line.saturating_sub(1) as usize);
            lines.map(str::trim).next() == finding.evidence.lines().map(str::trim).next()
        };
        ensure!(
            finding.side == Side::Old
                || matches!(tree.read(&finding.path)?, Some(Blob::Text(text)) if is_there(&text)),
            "{} lacks the code of finding {}; commit the change and review it again",
            head.short(),
            finding.id
        );
        if saved.feedback.get(&finding.id).is_none_or(|it| it.verdict != Verdict::Rejected) {
            defect.push(label(finding));
        }
    }
    let commits =
        Commits { repository: root.to_owned(), base: base.to_string(), head: head.to_string() };
    let entry =
        Entry { id: head.short().to_owned(), commits: Some(commits), defect, ..Entry::default() };
    let file = File { labels: Some("model-labelled".to_owned()), case: vec![entry] };
    Ok(format!("{ADVICE}{}", toml::to_string(&file)?))
}

fn label(finding: &Finding) -> Label {
    Label {
        path: finding.path.clone(),
        quote: None,
        lines: Some([finding.line, finding.end_line]),
        side: Some(finding.side),
        keywords: Vec::new(),
        description: format!("{}. {}", finding.title.trim_end_matches('.'), finding.impact),
    }
}
