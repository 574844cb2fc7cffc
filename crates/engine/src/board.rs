//! Tells whoever watches a review what each reviewer is doing, and then the verifier.

use std::collections::HashSet;

use domain::{Assignment, Progress, Reviewer, WorkState};
use parking_lot::Mutex;

use crate::lineup::Seat;
use crate::plan::Group;

pub struct Board<'a> {
    /// By group, and within it by seat.
    assignments: Mutex<Vec<Assignment>>,
    seats: usize,
    files: usize,
    on_progress: &'a (dyn Fn(Progress) + Sync),
}

impl<'a> Board<'a> {
    pub fn new(
        groups: &[Group],
        seats: &[Seat],
        on_progress: &'a (dyn Fn(Progress) + Sync),
    ) -> Self {
        let pieces = groups.iter().flat_map(|group| &group.pieces);
        let files = HashSet::<_>::from_iter(pieces.map(|piece| piece.file)).len();
        let state = WorkState::Pending;
        let assignments = (0..groups.len()).flat_map(|group| {
            seats.iter().map(move |seat| Assignment { reviewer: seat.reviewer(), group, state })
        });
        Self {
            assignments: Mutex::new(assignments.collect()),
            seats: seats.len(),
            files,
            on_progress,
        }
    }

    /// `reviewer` differs from the seat's first one when a fallback has taken over.
    pub fn reviewing(&self, group: usize, seat: usize, reviewer: Reviewer, state: WorkState) {
        let reviewers = {
            let mut assignments = self.assignments.lock();
            assignments[group * self.seats + seat] = Assignment { reviewer, group, state };
            assignments.clone()
        };
        let is_over =
            |one: &Assignment| matches!(one.state, WorkState::Done { .. } | WorkState::Failed);
        let groups = reviewers.chunks(self.seats);
        let (done, groups) =
            (groups.clone().filter(|group| group.iter().all(is_over)).count(), groups.len());
        (self.on_progress)(Progress::Reviewing { done, groups, files: self.files, reviewers });
    }

    pub fn verifying(&self, findings: usize, model: String, state: WorkState) {
        let reviewers = self.assignments.lock().clone();
        (self.on_progress)(Progress::Verifying { findings, reviewers, model, state });
    }
}
