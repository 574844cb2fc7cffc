//! Decides where in a review each new finding is shown.
//!
//! Invariant: no finding is lost. One that is outside the diff, or past the
//! limit on inline comments, goes in the review's body.

use std::cmp::Reverse;

use domain::stance::ReviewEvent;
use domain::words::count;
use domain::{Finding, Sha};
use github::{NewComment, NewReview};

use super::{finding, marker};

pub struct Placement<'a> {
    head: &'a Sha,
    /// The most severe first, so that those are the ones that stand inline.
    findings: Vec<&'a Finding>,
}

impl<'a> Placement<'a> {
    pub fn new(head: &'a Sha, findings: impl Iterator<Item = &'a Finding>) -> Self {
        let mut findings: Vec<_> = findings.collect();
        findings.sort_by_key(|finding| Reverse(finding.severity));
        Self { head, findings }
    }

    /// `None` when there is nothing new to say.
    pub fn review(&self, event: ReviewEvent, max_inline: u32) -> Option<NewReview> {
        let head = self.head.short();
        let lead = match self.findings.len() {
            0 if event == ReviewEvent::Approve => format!("No defect is open in `{head}`."),
            0 => return None,
            new => format!("{} in `{head}`.", count(new, "new finding")),
        };
        let (mut comments, mut inline, mut apart) = (Vec::new(), Vec::new(), Vec::new());
        for &found in &self.findings {
            match found.anchor.filter(|_| comments.len() < max_inline as usize) {
                Some(anchor) => {
                    let (path, body) = (found.path.clone(), finding::inline(found));
                    comments.push(NewComment { path, side: found.side, anchor, body });
                    inline.push(found);
                }
                None => apart.push(found),
            }
        }
        let lead = format!("{}\n{lead}", marker::for_review(&inline, &apart));
        let rest = apart.into_iter().map(|found| format!("---\n\n{}", finding::apart(found)));
        let body = finding::paragraphs([lead].into_iter().chain(rest));
        Some(NewReview { commit: self.head.clone(), event, body, comments })
    }
}
