//! Makes one candidate of what several reviewers said about one defect, and counts their votes.
//!
//! Voting trades recall for quiet, so it is off unless `min_support` is set.
//!
//! Invariant: two findings of one reviewer are never taken for one, and a major or critical
//! finding needs no vote.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use domain::words::count;
use domain::{DropReason, Dropped, Entry, Finding, Severity};

use crate::identity::overlaps;

/// Quotes of one defect start and end within about this many lines of each other, in all.
const SLACK: u32 = 6;
/// Shorter words of a title say nothing of its subject.
const SHORTEST_WORD: usize = 4;

/// One defect: its gravest report, and the seats that made any.
struct Tally {
    entry: Entry,
    seats: Vec<usize>,
}

/// The candidates that stand, and the reports that were merged or outvoted. Each report comes
/// with the number of the seat that made it.
pub fn vote(mut reports: Vec<(usize, Entry)>, needed: usize) -> (Vec<Entry>, Vec<Dropped>) {
    reports.sort_by(|(_, a), (_, b)| b.finding.confidence.total_cmp(&a.finding.confidence));
    reports.sort_by_key(|(_, entry)| Reverse(entry.finding.severity));
    let (mut by_path, mut dropped) = (BTreeMap::<_, Vec<Tally>>::new(), Vec::new());
    for (seat, entry) in reports {
        let tallies = by_path.entry(entry.finding.path.clone()).or_default();
        let alike = (tallies.iter_mut())
            .filter(|tally| !tally.seats.contains(&seat) && is_same(&tally.entry, &entry));
        match alike.min_by_key(|tally| distance(&tally.entry.finding, &entry.finding)) {
            Some(tally) => dropped.extend(tally.add(seat, entry.finding)),
            None => tallies.push(Tally { entry, seats: vec![seat] }),
        }
    }

    let mut candidates = Vec::new();
    for Tally { entry, seats } in by_path.into_values().flatten() {
        if seats.len() >= needed || entry.finding.severity >= Severity::Major {
            candidates.push(entry);
        } else {
            let why = format!("{} of the {needed} needed", count(seats.len(), "vote"));
            dropped.push(record(entry.finding, DropReason::TooFewVotes, why));
        }
    }
    (candidates, dropped)
}

impl Tally {
    /// Words that differ from those that stand are kept on record.
    fn add(&mut self, seat: usize, mut report: Finding) -> Option<Dropped> {
        self.seats.push(seat);
        let kept = &mut self.entry.finding;
        kept.found_by.append(&mut report.found_by);
        kept.found_by.sort();
        kept.found_by.dedup();
        let why = || format!("counted as a vote for \"{}\"", kept.title);
        (!report.title.eq_ignore_ascii_case(&kept.title))
            .then(|| record(report, DropReason::Merged, why()))
    }
}

/// A long quote often holds a second defect, so overlapping lines are not enough.
fn is_same(a: &Entry, b: &Entry) -> bool {
    overlaps(a, b)
        && (distance(&a.finding, &b.finding) <= SLACK
            || are_worded_alike(&a.finding.title, &b.finding.title))
}

fn distance(a: &Finding, b: &Finding) -> u32 {
    a.line.abs_diff(b.line) + a.end_line.abs_diff(b.end_line)
}

fn are_worded_alike(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|title| {
        let words = title.split(|c: char| !c.is_alphanumeric());
        HashSet::<_>::from_iter(words.filter(|it| it.len() >= SHORTEST_WORD).map(str::to_lowercase))
    });
    a.intersection(&b).count() * 2 >= a.len().min(b.len()).max(1)
}

fn record(finding: Finding, reason: DropReason, detail: String) -> Dropped {
    Dropped { path: Some(finding.path), title: finding.title, reason, detail }
}
