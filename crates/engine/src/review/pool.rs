//! What the reviewers' readings come to: an outcome, and the candidates to verify.
//!
//! Invariant: a file counts as read only if every reviewer of its group finished.

use domain::settings::Profile;
use domain::verdict::Gate;
use domain::words::count;
use domain::{
    Category, DropReason, Entry, Failure, FailureKind, FileStatus, Finding, Outcome, SkipKind,
};

use super::Run;
use crate::briefing::Briefing;
use crate::find::Reading;
use crate::lineup::Lineup;
use crate::vote::vote;

const MAX_SUMMARIES: usize = 3;

impl Run<'_> {
    pub(super) fn outcome_of(&self, readings: &[Reading]) -> Outcome {
        let failures = || readings.iter().filter_map(Reading::failure);
        let because = |reason| failures().find(|failure| failure.reason == reason);
        let at_limit = because(FailureKind::BudgetExhausted).or(because(FailureKind::CostCeiling));
        let is_over_budget = |reading: &Reading| {
            reading.found.as_ref().is_err_and(|it| it.reason == FailureKind::BudgetExhausted)
        };
        let unshown = self.result.files_with(FileStatus::Unread).count();
        match at_limit.or(failures().next()).cloned() {
            Some(failure) if readings.iter().all(is_over_budget) => {
                Outcome::Skipped(SkipKind::BudgetExhausted.because(failure.message))
            }
            Some(failure)
                if at_limit.is_none() && readings.iter().all(|reading| reading.found.is_err()) =>
            {
                Outcome::Failed(failure)
            }
            Some(failure) => Outcome::Partial(failure),
            None if unshown > 0 => Outcome::Partial(FailureKind::Unshowable.because(format!(
                "{} could not be shown to the model. Source must be UTF-8 text, of at most 1 MiB a \
                 file and 20,000 bytes a line. What is not source can be added to `path_exclude`.",
                count(unshown, "file"),
            ))),
            None => Outcome::Complete,
        }
    }

    /// Takes in what the reviewers said, and returns their candidates.
    pub(super) fn pool(
        &mut self,
        readings: Vec<Reading>,
        lineup: &Lineup,
        briefing: &Briefing,
    ) -> Vec<Entry> {
        self.result.summary = summary(&readings);
        let mut reports = Vec::new();
        for reading in readings {
            if let Some(why) = reading.failure().map(why_unread) {
                let why = match &lineup.seats[..] {
                    [_] => why.to_owned(),
                    seats => format!("{why}, for the {} lens", seats[reading.seat].lens),
                };
                self.mark_unread(reading.files, &why);
            }
            if let Ok(found) = reading.found {
                reports.extend(found.candidates.into_iter().map(|entry| (reading.seat, entry)));
                self.docket.dropped.extend(found.dropped);
                if !self.result.reviewers.contains(&found.reviewer) {
                    self.result.reviewers.push(found.reviewer);
                }
            }
        }
        // Where there are rules, a finding of any category may be about one.
        if self.request.settings.profile == Profile::Chill && !briefing.has_rules() {
            reports.retain(|(_, entry)| self.passes_chill(&entry.finding));
        }

        // One that the settings hide has no vote, and must not take another with it.
        let (hidden, reports): (Vec<_>, _) =
            reports.into_iter().partition(|(_, entry)| self.docket.hides(&entry.finding));
        let needed = (self.request.settings.min_support.get() as usize).min(lineup.seats.len());
        let (mut candidates, dropped) = vote(reports, needed);
        self.docket.dropped.extend(dropped);
        candidates.extend(hidden.into_iter().map(|(_, entry)| entry));
        candidates
    }

    /// If not, it is recorded as dropped.
    fn passes_chill(&mut self, finding: &Finding) -> bool {
        let passes = finding.category.family() == Category::Bug
            || Gate::from(self.request.settings).is_blocking(finding);
        if !passes {
            let why = "the chill profile reports only bugs";
            self.docket.record(finding, DropReason::BelowThreshold, why);
        }
        passes
    }
}

/// One reviewer's words on each of the first groups. The others would say the same again.
fn summary(readings: &[Reading]) -> String {
    let said = readings.iter().filter_map(|it| Some((it.seat, &*it.found.as_ref().ok()?.summary)));
    let mut said = said.filter(|(_, summary)| !summary.is_empty()).peekable();
    let speaker = said.peek().map(|&(seat, _)| seat);
    let mut summaries = Vec::new();
    for (_, summary) in said.filter(|&(seat, _)| Some(seat) == speaker) {
        if summaries.len() < MAX_SUMMARIES && !summaries.contains(&summary) {
            summaries.push(summary);
        }
    }
    summaries.join(" ")
}

fn why_unread(failure: &Failure) -> &'static str {
    match failure.reason {
        FailureKind::CostCeiling => "cost ceiling reached",
        FailureKind::BudgetExhausted => "budget reached",
        FailureKind::Timeout => "out of time",
        FailureKind::ContextWindow => "too long for the model",
        _ => "its review failed",
    }
}
