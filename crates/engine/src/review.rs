//! One review, from a change to a result and the next ledger.
//!
//! Invariant: every failure becomes an outcome, and only a review that read every file it should
//! have is complete.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Instant;

use domain::verdict::Tier;
use domain::words::count;
use domain::{
    Entry, Failure, FailureKind, FileReport, FileStatus, Intent, Ledger, Outcome, Progress,
    ReviewResult, ReviewSettings, Sha, Skip, SkipKind, WorkState,
};
use llm::Meter;

use crate::ask::Asker;
use crate::blocking;
use crate::code::Code;
use crate::decide::Docket;
use crate::find::{Reading, Reviewer};
use crate::ledger::move_findings;
use crate::plan::{Group, Plan, pack};
use crate::prompt::Briefing;
use crate::reply::Findings;
use crate::tools::Tools;
use crate::verify::verify;

/// The reviewers' share of the time-out. The rest is kept for the verifier.
const FINDING_SHARE: f64 = 0.8;
const MAX_SUMMARIES: usize = 3;

pub struct Request<'a> {
    pub change: repo::Change,
    pub head: Option<Sha>,
    pub settings: &'a ReviewSettings,
    pub ledger: Ledger,
    pub intent: Intent,
    /// Review a change that is over `max_diff_lines`.
    pub lift_size_cap: bool,
    /// Judge every open finding again, and not only those whose file changed.
    pub rejudge: bool,
    pub meter: &'a Meter,
    /// Called on the review's own task, so it must not block.
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
}

pub struct Reviewed {
    pub result: ReviewResult,
    pub ledger: Ledger,
}

/// Reviews a change. Dropping the future cancels the model calls.
pub async fn review(request: Request<'_>) -> Reviewed {
    let started = Instant::now();
    let Request { settings, meter, .. } = request;
    let code = Arc::new(Code::new(request.change.clone(), settings));
    let tools = Arc::new(Tools::new(Arc::clone(&code)));
    let mut run = Run {
        asker: Asker::new(meter, tools.clone(), settings.timeout_secs),
        code,
        docket: Docket::new(request.ledger.clone(), settings),
        result: ReviewResult::new(Outcome::Complete, request.head.clone()),
        request,
    };
    let outcome = run.steps().await.unwrap_or_else(Outcome::Failed);

    let Run { mut result, mut docket, .. } = run;
    docket.prune();
    result.findings = docket.ledger.open().cloned().collect();
    result.findings.sort_by_key(|it| (Reverse(it.severity), it.path.clone(), it.line));
    result.tier = Tier::of(&outcome, &result.findings);
    result.outcome = outcome;
    result.dropped = docket.dropped;
    result.lookups = tools.lookups();
    result.notes.extend(meter.notes());
    if !settings.dry_run {
        result.usage = meter.usage();
    }
    result.timings.total_ms = elapsed_ms(started);
    Reviewed { result, ledger: docket.ledger }
}

struct Run<'a> {
    request: Request<'a>,
    code: Arc<Code>,
    asker: Asker,
    docket: Docket,
    result: ReviewResult,
}

impl Run<'_> {
    async fn steps(&mut self) -> Result<Outcome, Failure> {
        let settings = self.request.settings;
        let started = Instant::now();
        self.result.files = self.code.change.files.iter().map(unread).collect();
        let plan = self.plan().await?;
        let Intent { title, description, .. } = &self.request.intent;
        let briefing = Briefing::new(settings, title, description, &self.code, &plan);
        let Plan { files, pieces, lines, version } = plan;
        let groups = pack(pieces, self.asker.room::<Findings>(briefing.size()));
        self.result.files = files;
        self.result.timings.plan_ms = elapsed_ms(started);
        if let Some(skip) = self.skip(lines, &groups, &briefing) {
            return Ok(Outcome::Skipped(skip));
        }

        let started = Instant::now();
        let asker = self.asker.hurried(if settings.verify { FINDING_SHARE } else { 1.0 });
        let reviewer = Reviewer { asker, briefing: &briefing, code: &self.code };
        let readings = reviewer.read_all(groups, self.at_once(), self.request.on_progress).await;
        let outcome = self.outcome_of(&readings);
        let candidates = self.pool(readings);
        self.result.timings.find_ms = elapsed_ms(started);

        if matches!(outcome, Outcome::Complete | Outcome::Partial(_)) {
            let started = Instant::now();
            self.judge(candidates, version, outcome == Outcome::Complete).await?;
            self.result.timings.verify_ms = elapsed_ms(started);
        }
        Ok(outcome)
    }

    /// Earlier findings move first, so that they are in place whatever stops the review.
    async fn plan(&mut self) -> Result<Plan, Failure> {
        let (code, ledger) = (Arc::clone(&self.code), self.docket.ledger.clone());
        let work = move || Ok((move_findings(&code, ledger)?, Plan::new(&code)));
        let (ledger, plan) = blocking(work).await?;
        self.docket.ledger = ledger;
        self.docket.retire_hidden(&self.code);
        plan
    }

    fn skip(&mut self, lines: usize, groups: &[Group], briefing: &Briefing) -> Option<Skip> {
        let Request { settings, meter, lift_size_cap, .. } = self.request;
        let (files, cap) = (&self.result.files, settings.max_diff_lines as usize);
        if files.is_empty() {
            Some(SkipKind::NoChanges.because("There are no changes to review."))
        } else if files.iter().all(|file| file.status == FileStatus::SetAside) {
            Some(SkipKind::AllPathsExcluded.because("Every changed file is set aside."))
        } else if cap > 0 && lines > cap && !lift_size_cap {
            self.mark_all_unread("over max_diff_lines");
            Some(SkipKind::SizeCap.because(format!(
                "The change has {lines} lines to review, and `max_diff_lines` allows {cap}."
            )))
        } else if settings.dry_run {
            let fixed = briefing.size() + self.asker.schema_size::<Findings>();
            let sizes: Vec<_> = groups.iter().map(|group| fixed + group.size).collect();
            self.result.usage = meter.estimate(&sizes);
            self.mark_all_unread("dry run");
            Some(SkipKind::DryRun.because(format!(
                "This was a dry run, so no model was called. A review would read {} in {}; \
                 lookups and the verifier would add to the estimate.",
                count(lines, "changed line"),
                count(groups.len(), "request"),
            )))
        } else {
            None
        }
    }

    fn outcome_of(&self, readings: &[Reading]) -> Outcome {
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
    fn pool(&mut self, readings: Vec<Reading>) -> Vec<Entry> {
        let (mut candidates, mut summaries) = (Vec::new(), Vec::new());
        for reading in readings {
            let why = reading.failure().map(why_unread);
            if let Ok(found) = reading.found {
                candidates.extend(found.candidates);
                self.docket.dropped.extend(found.dropped);
                if !found.summary.is_empty() && !summaries.contains(&found.summary) {
                    summaries.push(found.summary);
                }
            }
            if let Some(why) = why {
                self.mark_unread(reading.files, why);
            }
        }
        summaries.truncate(MAX_SUMMARIES);
        self.result.summary = summaries.join(" ");
        candidates
    }

    async fn judge(
        &mut self,
        candidates: Vec<Entry>,
        version: u32,
        is_complete: bool,
    ) -> Result<(), Failure> {
        let (code, mut docket) = (Arc::clone(&self.code), self.docket.clone());
        let rejudge = self.request.rejudge;
        let work = move || Ok((docket.cases(&code, candidates, version, rejudge)?, docket));
        let cases;
        (cases, self.docket) = blocking(work).await?;

        if !self.request.settings.verify {
            cases.into_iter().for_each(|case| self.docket.settle_unverified(case, is_complete));
            return Ok(());
        }
        let exhibits: Vec<_> = cases.iter().map(|case| &case.exhibit).collect();
        (self.request.on_progress)(Progress::Verifying {
            findings: exhibits.len(),
            reviewers: Vec::new(),
            model: String::new(),
            state: WorkState::Running,
        });
        let (verdicts, failure) = verify(&self.asker, &exhibits, self.at_once()).await;
        if let Some(failure) = failure {
            let unjudged = count(verdicts.iter().filter(|it| it.is_none()).count(), "finding");
            self.result.notes.push(format!("The verifier left {unjudged} unchecked. {failure}"));
        }
        cases.into_iter().zip(verdicts).for_each(|(case, it)| self.docket.settle(case, it));
        Ok(())
    }

    fn mark_all_unread(&mut self, reason: &str) {
        self.mark_unread(0..self.result.files.len(), reason);
    }

    fn mark_unread(&mut self, files: impl IntoIterator<Item = usize>, reason: &str) {
        for index in files {
            let file = &mut self.result.files[index];
            if file.status == FileStatus::Reviewed {
                (file.status, file.reason) = (FileStatus::Unread, Some(reason.to_owned()));
            }
        }
    }

    fn at_once(&self) -> usize {
        self.request.settings.concurrency.get() as usize
    }
}

/// What is said of a file if there is never a plan.
fn unread(file: &repo::ChangedFile) -> FileReport {
    FileReport { path: file.path.clone(), status: FileStatus::Unread, reason: None }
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

fn elapsed_ms(since: Instant) -> u64 {
    since.elapsed().as_millis() as u64
}
