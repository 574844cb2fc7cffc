//! What is said while a review runs: in the check, and in a line above the last summary.

use domain::words::count;
use domain::{Progress, Sha};
use github::Check;

use super::{marker, untrusted};

const MARKER: &str = "<!-- plumbline:progress -->";

pub fn check(progress: &Progress, head: &Sha, link: Option<&str>) -> Check {
    let summary = match progress {
        Progress::Retrying { cause } => untrusted::prose(cause),
        _ => format!("Reading `{}`.", head.short()),
    };
    let details_url = link.map(str::to_owned);
    Check { conclusion: None, title: activity(progress), summary, details_url }
}

pub fn line(progress: &Progress, head: &Sha, link: Option<&str>) -> String {
    let link = link.map(|link| format!(" · [Follow it]({link})")).unwrap_or_default();
    format!("**{}** · Commit `{}`{link}", activity(progress), head.short())
}

/// `summary` is the comment as it stands, or empty. All but its notice is kept as it is.
pub fn over(summary: &str, line: &str) -> String {
    let rest = below_notice(summary).or(summary.strip_prefix(marker::SUMMARY)).unwrap_or(summary);
    format!("{}\n{MARKER}\n> {line}\n{rest}", marker::SUMMARY)
}

/// `None` if it has no notice.
pub fn without(summary: &str, head: &Sha) -> Option<String> {
    Some(match below_notice(summary)? {
        "" => format!(
            "{}\n### Not reviewed\n\nThe review of `{}` was stopped.",
            marker::SUMMARY,
            head.short()
        ),
        rest => format!("{}{rest}", marker::SUMMARY),
    })
}

fn below_notice(summary: &str) -> Option<&str> {
    let notice = summary.strip_prefix(marker::SUMMARY)?.trim_start().strip_prefix(MARKER)?;
    Some(notice.trim_start().split_once('\n').unwrap_or_default().1)
}

fn activity(progress: &Progress) -> String {
    match progress {
        Progress::Planning => "Reviewing".to_owned(),
        Progress::Reviewing { groups: 1, files, .. } => {
            format!("Reading {}", count(*files, "file"))
        }
        Progress::Reviewing { done, groups, files, .. } => {
            format!("Reading {}: {done} of {groups} parts done", count(*files, "file"))
        }
        Progress::Verifying { findings, .. } => {
            format!("Verifying {}", count(*findings, "finding"))
        }
        Progress::Retrying { .. } => "Waiting to try again".to_owned(),
    }
}
