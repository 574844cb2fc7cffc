//! Decides where in a review each new finding is shown.
//!
//! Invariant: no finding is lost. One that is outside the diff, or past the
//! limit on inline comments, goes in the review's body.

use std::cmp::Reverse;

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
    /// `None` when there is nothing new to say.
    pub fn new(head: &'a Sha, findings: impl Iterator<Item = &'a Finding>) -> Option<Self> {
        let mut findings: Vec<_> = findings.collect();
        findings.sort_by_key(|finding| Reverse(finding.severity));
        (!findings.is_empty()).then_some(Self { head, findings })
    }

    pub fn review(&self, max_inline: u32) -> NewReview {
        let mut comments = Vec::new();
        let mut body = vec![format!(
            "{}\n{} in `{}`.",
            marker::for_findings(self.findings.iter().copied()),
            count(self.findings.len(), "new finding"),
            self.head.short(),
        )];
        for found in &self.findings {
            match found.anchor.filter(|_| comments.len() < max_inline as usize) {
                Some(anchor) => comments.push(NewComment {
                    path: found.path.clone(),
                    side: found.side,
                    anchor,
                    body: finding::inline(found),
                }),
                None => body.push(format!("---\n\n{}", finding::apart(found))),
            }
        }
        NewReview { commit: self.head.clone(), body: finding::paragraphs(body), comments }
    }
}
