//! The summary comment and the check, which say the same thing.
//!
//! The verdict, the commit and how to clear a blocking check come before any
//! list, so that they survive when a long text is cut.

use std::cmp::Reverse;

use domain::words::count;
use domain::{FailureKind, FileStatus, Finding, Ledger, Outcome, Report, Sha, SkipKind, State};
use github::Check;

use super::finding::{self, paragraphs};
use super::{marker, untrusted};

pub struct Summary<'a> {
    pub head: &'a Sha,
    pub report: &'a Report,
    pub ledger: &'a Ledger,
    /// The review's page in the console, where there is one.
    pub link: Option<&'a str>,
}

impl Summary<'_> {
    pub fn comment(&self) -> String {
        format!("{}\n### {}\n\n{}", marker::SUMMARY, self.headline(), self.details())
    }

    /// For when a push landed while we were posting.
    pub fn stale_comment(&self) -> String {
        let notice = "The pull request has changed since this review.";
        format!("{}\n### Out of date\n\n{notice}\n\n{}", marker::SUMMARY, self.details())
    }

    pub fn check(&self) -> Check {
        Check {
            conclusion: Some(self.report.conclusion(self.ledger)),
            title: self.headline(),
            summary: self.details(),
            details_url: self.link.map(str::to_owned),
        }
    }

    fn headline(&self) -> String {
        let (open, blocking) = (self.ledger.open().count(), self.blocking());
        let findings = match (open, blocking) {
            (0, _) => None,
            (_, 0) => Some(format!("{}, not blocking", count(open, "finding"))),
            _ if open == blocking => Some(count(blocking, "blocking finding")),
            _ => Some(format!("{}, {blocking} blocking", count(open, "finding"))),
        };
        let unread = match self.report.result.outcome {
            Outcome::Complete => return findings.unwrap_or_else(|| "No open findings".to_owned()),
            Outcome::Partial(_) => "Partly reviewed",
            Outcome::Skipped(_) | Outcome::Superseded => "Not reviewed",
            Outcome::Failed(_) => "The review failed",
        };
        let waived = if self.report.waiver.is_some() { " (waived)" } else { "" };
        match findings {
            Some(findings) => format!("{unread}{waived}: {findings}"),
            None => format!("{unread}{waived}"),
        }
    }

    fn details(&self) -> String {
        let result = &self.report.result;
        paragraphs([
            self.facts(),
            untrusted::prose(result.outcome.message().unwrap_or_default()),
            untrusted::prose(&result.summary),
            self.keys_page(),
            self.billing_page(),
            self.waiver(),
            self.way_out(),
            self.open_findings(),
            self.files(FileStatus::Unread, "Not read"),
            paragraphs(result.remarks().map(|remark| untrusted::line(&remark))),
            self.dismissals(),
            self.files(FileStatus::SetAside, "Set aside"),
            self.cost().map(|cost| format!("<sub>{cost}</sub>")).unwrap_or_default(),
        ])
    }

    fn blocking(&self) -> usize {
        self.ledger.open().filter(|finding| self.report.gate.is_blocking(finding)).count()
    }

    fn billing_page(&self) -> String {
        let link = |page| format!("An owner can see to that on [the Billing page]({page}).");
        self.report.billing_page.as_ref().map(link).unwrap_or_default()
    }

    fn keys_page(&self) -> String {
        let link = |page| format!("An admin can add or replace a key on [the Keys page]({page}).");
        self.report.keys_page.as_ref().map(link).unwrap_or_default()
    }

    fn waiver(&self) -> String {
        let said = self.report.waiver.as_ref().map(|waiver| (&waiver.by, &waiver.reason));
        said.map(|(by, why)| format!("Waived by {}: {}", untrusted::code(by), untrusted::line(why)))
            .unwrap_or_default()
    }

    /// The commands that clear a blocking check.
    fn way_out(&self) -> String {
        let Report { result, gate, waiver, .. } = self.report;
        let mut steps = Vec::new();
        if self.blocking() > 0 {
            steps.push("push a fix, or comment `/review dismiss ID REASON`");
        }
        if gate.conclude(&result.outcome, [], waiver.is_some()).blocks() {
            steps.push(match &result.outcome {
                Outcome::Skipped(skip) if !matches!(skip.reason, SkipKind::SizeCap) => {
                    "comment `/review waive REASON` to merge without a review"
                }
                Outcome::Partial(failure) | Outcome::Failed(failure)
                    if matches!(failure.reason, FailureKind::Unshowable | FailureKind::TooLarge) =>
                {
                    "comment `/review waive REASON` to merge what was not read"
                }
                Outcome::Partial(_) => {
                    "comment `/review` to read the rest, or `/review waive REASON` to merge without it"
                }
                _ => "comment `/review` to run it, or `/review waive REASON` to merge without a review",
            });
        }
        if steps.is_empty() {
            return String::new();
        }
        format!("To clear the check, someone with write access can {}.", steps.join("; and "))
    }

    fn open_findings(&self) -> String {
        let mut open: Vec<&Finding> = self.ledger.open().collect();
        open.sort_by_key(|finding| Reverse(finding.severity));
        open.into_iter().map(finding::item).collect::<Vec<_>>().join("\n")
    }

    fn dismissals(&self) -> String {
        let items = self.ledger.entries.iter().filter_map(|entry| match &entry.state {
            State::Dismissed { by, reason } => Some(format!(
                "{} · by {}: {}",
                finding::item(&entry.finding),
                untrusted::code(by),
                untrusted::line(reason)
            )),
            State::Open | State::Fixed => None,
        });
        folded("Dismissed", "finding", items.collect(), false)
    }

    fn files(&self, status: FileStatus, label: &str) -> String {
        let items = self.report.result.files_with(status).map(|file| {
            let reason = file.reason.as_deref().map(untrusted::line).unwrap_or_default();
            let colon = if reason.is_empty() { "" } else { ": " };
            format!("- {}{colon}{reason}", untrusted::code(&file.path))
        });
        folded(label, "file", items.collect(), status == FileStatus::Unread)
    }

    fn facts(&self) -> String {
        let result = &self.report.result;
        let mut facts = vec![format!("Commit `{}`", self.head.short())];
        if !result.files.is_empty() {
            let read = result.files_read();
            facts.push(format!("{read} of {} read", count(result.files.len(), "file")));
        }
        facts.extend(self.tally());
        facts.extend(self.link.map(|link| format!("[Details]({link})")));
        facts.join(" · ")
    }

    fn tally(&self) -> Option<String> {
        let new = self.ledger.open().filter(|open| self.report.new.contains(&open.id)).count();
        let earlier = self.ledger.open().count() - new;
        let shown = self.ledger.entries.iter().filter(|entry| entry.posted);
        let fixed = shown.filter(|entry| entry.state == State::Fixed).count();
        (new + earlier + fixed > 0)
            .then(|| format!("{new} new, {earlier} still open, {fixed} fixed"))
    }

    fn cost(&self) -> Option<String> {
        let usage = &self.report.result.usage;
        (self.report.show_cost && !usage.is_nothing()).then(|| untrusted::line(&usage.to_string()))
    }
}

fn folded(label: &str, noun: &str, items: Vec<String>, important: bool) -> String {
    if items.is_empty() {
        return String::new();
    }
    let open = if important && items.len() <= 10 { " open" } else { "" };
    let summary = format!("<summary>{label}: {}</summary>", count(items.len(), noun));
    format!("<details{open}>{summary}\n\n{}\n\n</details>", items.join("\n"))
}
