//! What is shown while models work. It goes to standard error, and only if that is a terminal.

use std::time::Duration;

use domain::words::count;
use domain::{Assignment, Progress, Reviewer, WorkState};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::plain;

const TICK: Duration = Duration::from_millis(100);

/// A tree of the reviewers and the verifier, which is erased when it is dropped.
pub struct Live(ProgressBar);

impl Live {
    pub fn new() -> Self {
        Self(styled(ProgressBar::new_spinner(), "{spinner:.cyan} {elapsed:.dim} {msg}"))
    }

    /// Nothing is drawn before the first call, so what runs earlier has the terminal to itself.
    pub fn show(&self, progress: Progress) {
        let is_first = self.0.message().is_empty();
        self.0.set_message(plain(&tree(&progress)));
        if is_first && !self.0.is_hidden() {
            self.0.enable_steady_tick(TICK);
        }
    }
}

/// For a run of many reviews.
pub fn bar(reviews: usize) -> ProgressBar {
    let bar = styled(
        ProgressBar::new(reviews as u64),
        "{bar:30.cyan} {pos}/{len} {elapsed:.dim} {wide_msg}",
    );
    if !bar.is_hidden() {
        bar.enable_steady_tick(TICK);
    }
    bar
}

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("a valid template");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

fn tree(progress: &Progress) -> String {
    let (heading, rows) = match progress {
        Progress::Planning => ("Planning".to_owned(), Vec::new()),
        Progress::Retrying { cause } => (format!("Trying again. {cause}"), Vec::new()),
        Progress::Reviewing { files, reviewers, .. } => {
            (format!("Reviewing {}", count(*files, "file")), rows(reviewers))
        }
        Progress::Verifying { findings, reviewers, model, state } => {
            let mut rows = rows(reviewers);
            rows.push((format!("verifier ({model})"), standing(&[*state])));
            (format!("Verifying {}", count(*findings, "finding")), rows)
        }
    };
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or_default();
    rows.iter().enumerate().fold(heading, |tree, (index, (name, standing))| {
        let branch = if index + 1 == rows.len() { '└' } else { '├' };
        format!("{tree}\n  {branch}─ {name:width$}  {standing}")
    })
}

/// One for each reviewer, however many groups it reads, so that the tree fits a screen.
fn rows(assignments: &[Assignment]) -> Vec<(String, String)> {
    let mut rows: Vec<(&Reviewer, Vec<WorkState>)> = Vec::new();
    for Assignment { reviewer, state, .. } in assignments {
        match rows.iter_mut().find(|(listed, _)| *listed == reviewer) {
            Some((_, states)) => states.push(*state),
            None => rows.push((reviewer, vec![*state])),
        }
    }
    rows.iter().map(|(reviewer, states)| (reviewer.to_string(), standing(states))).collect()
}

fn standing(states: &[WorkState]) -> String {
    let (mut ended, mut found) = (0, 0);
    for state in states {
        match state {
            WorkState::Done { findings } => (ended, found) = (ended + 1, found + findings),
            WorkState::Failed => ended += 1,
            WorkState::Pending | WorkState::Running => {}
        }
    }
    match states.len() {
        _ if states.iter().all(|state| *state == WorkState::Pending) => "pending".to_owned(),
        1 if ended == 0 => "running".to_owned(),
        all if ended < all => format!("running, {ended} of {all} done"),
        _ if states.contains(&WorkState::Failed) => "failed".to_owned(),
        _ => format!("done, {}", count(found, "finding")),
    }
}
