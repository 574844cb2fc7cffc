//! What is left of a review once its code has expired.
//!
//! A model quotes code in its prose, so that goes too. Titles stay.

use crate::{Dropped, Finding, Ledger, ReviewResult};

const NOTE: &str = "The quoted code and the model's explanations have expired.";

impl ReviewResult {
    /// It names what stays, so a field that is added later expires unless it is listed here.
    pub fn without_code(mut self) -> Self {
        self.findings.iter_mut().for_each(Finding::forget_code);
        let had_code = self.usage.calls > 0 || !self.findings.is_empty();
        let undetailed = |dropped| Dropped { detail: String::new(), ..dropped };
        Self {
            repository: self.repository,
            tier: self.tier,
            findings: self.findings,
            dropped: self.dropped.into_iter().map(undetailed).collect(),
            files: self.files,
            notes: self.notes.into_iter().chain(had_code.then(|| NOTE.to_owned())).collect(),
            strategy: self.strategy,
            reviewers: self.reviewers,
            verifier: self.verifier,
            usage: self.usage,
            timings: self.timings,
            ..Self::new(self.outcome, self.head)
        }
    }
}

impl Ledger {
    /// Findings are known again by their traces, so a pull request that is reopened keeps them.
    pub fn without_code(mut self) -> Self {
        self.entries.iter_mut().for_each(|entry| entry.finding.forget_code());
        self.coverage.summary.clear();
        self
    }
}

impl Finding {
    fn forget_code(&mut self) {
        (self.evidence, self.impact, self.fix, self.suggestion) = Default::default();
    }
}
