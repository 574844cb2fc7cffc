//! Other Plumbline jobs on the same pull request, which post as the same bot under other names.
//!
//! Each may sign with a key of its own, so their ledgers are read and not believed.
//!
//! Invariant: another job's ledger can spare a finding its comment, and no more. The finding stays
//! in our summary, and blocks our check.

use std::collections::HashSet;

use domain::{Command, CommentRef, Entry, Given, Ledger, Report, State};
use github::Said;
use serde::Deserialize;

use super::seal;
use crate::Pull;
use crate::text::marker;

#[derive(Deserialize)]
struct Theirs {
    ledger: Ledger,
}

impl Pull {
    /// Takes as shown each new finding that another job has posted already.
    pub(super) async fn leave_to_other_jobs(&self, report: &mut Report, ledger: &mut Ledger) {
        if self.repo.job().is_none() || ledger.unposted().next().is_none() {
            return;
        }
        // They may have posted while we read.
        let said = match self.repo.said(self.number, false).await {
            Ok(said) => said,
            Err(error) => return tracing::warn!(%error, "could not look for other jobs' findings"),
        };
        let mut theirs = entries(&said);
        theirs.retain(|entry| entry.posted && entry.state != State::Fixed && !entry.trace.gone);
        let shown = ledger.entries.iter().filter(|ours| theirs.iter().any(|it| is_same(ours, it)));
        let shown: HashSet<_> = shown.map(|entry| entry.finding.id.clone()).collect();
        ledger.mark_posted(|id| shown.contains(id));
        report.new.retain(|id| !shown.contains(id));
    }
}

/// Every job hears a dismissal, and those that lack the finding keep quiet if another has it. One
/// in another job's thread is given that thread's id, which may be ours too.
pub fn is_for_this_job(given: &mut Given, said: &[Said], ledger: &Ledger) -> bool {
    let Command::Dismiss { id, .. } = &mut given.command else { return true };
    let first = given.origin.reply_to.map(CommentRef::Thread);
    if let Some(first) = said.iter().find(|it| it.is_another_jobs() && Some(it.comment()) == first)
    {
        *id = id.take().or_else(|| marker::findings_in(&first.body).next());
    }
    let has_it = |entries: &[Entry]| entries.iter().any(|it| Some(&it.finding.id) == id.as_ref());
    has_it(&ledger.entries) || !has_it(&entries(said))
}

fn entries(said: &[Said]) -> Vec<Entry> {
    let summaries = said.iter().filter(|it| it.is_another_jobs() && marker::is_summary(&it.body));
    summaries
        .filter_map(|it| seal::peek::<Theirs>(&it.body))
        .flat_map(|it| it.ledger.entries)
        .collect()
}

/// The other job may have seen an earlier head, so line numbers alone say little.
fn is_same(ours: &Entry, theirs: &Entry) -> bool {
    let (a, b) = (&ours.finding, &theirs.finding);
    let overlap = a.line <= b.end_line
        && b.line <= a.end_line
        && ours.trace.lines.iter().any(|line| theirs.trace.lines.contains(line));
    (&a.path, a.category.family()) == (&b.path, b.category.family())
        && a.severity <= b.severity
        && (a.id == b.id || overlap)
}
