//! Has each group of files read by a reviewer, several at once, and pools what they report.
//!
//! Invariant: a group that fails takes nothing from the others, and its files count as unread.

use std::collections::HashSet;
use std::sync::Arc;

use domain::{Dropped, Entry, Failure, FailureKind, Progress};
use futures::{StreamExt, stream};

use crate::anchor::anchor;
use crate::ask::Asker;
use crate::blocking;
use crate::code::Code;
use crate::plan::{Group, pack};
use crate::prompt::{self, Briefing};
use crate::reply::{Claim, Findings};

const REQUOTE: &str = include_str!("../prompts/requote.txt");

/// What the reviewer of one group came back with.
pub struct Reading {
    /// Places among the plan's files.
    pub files: Vec<usize>,
    pub found: Result<Found, Failure>,
}

pub struct Found {
    pub summary: String,
    pub candidates: Vec<Entry>,
    pub dropped: Vec<Dropped>,
    /// Why the reviewer could not be asked about quotes that were not found. Those findings may
    /// be real, so the group does not count as read.
    pub interrupted: Option<Failure>,
}

impl Reading {
    pub fn failure(&self) -> Option<&Failure> {
        self.found.as_ref().map_or_else(Some, |found| found.interrupted.as_ref())
    }
}

pub struct Reviewer<'a> {
    pub asker: Asker,
    pub briefing: &'a Briefing,
    pub code: &'a Arc<Code>,
}

impl Reviewer<'_> {
    /// The readings, in the order of `groups`. A group keeps its slot until it is done, so that a
    /// ceiling leaves the first groups read and not all of them half read.
    pub async fn read_all(
        &self,
        groups: Vec<Group>,
        at_once: usize,
        on_progress: &(dyn Fn(Progress) + Sync),
    ) -> Vec<Reading> {
        let pieces = groups.iter().flat_map(|group| &group.pieces);
        let (files, total) =
            (HashSet::<_>::from_iter(pieces.map(|it| it.file)).len(), groups.len());
        let tell = |done| {
            on_progress(Progress::Reviewing { done, groups: total, files, reviewers: Vec::new() })
        };
        let is_part = groups.len() > 1;
        let work = (groups.into_iter().enumerate())
            .map(|(index, group)| async move { (index, self.read_or_split(group, is_part).await) });
        let (mut reading, mut done) = (stream::iter(work).buffer_unordered(at_once), Vec::new());
        tell(0);
        while let Some(group) = reading.next().await {
            done.push(group);
            tell(done.len());
        }
        done.sort_by_key(|&(index, _)| index);
        done.into_iter().flat_map(|(_, readings)| readings).collect()
    }

    async fn read_or_split(&self, group: Group, is_part: bool) -> Vec<Reading> {
        let whole = self.read(&group, is_part).await;
        if !matches!(&whole.found, Err(failure) if failure.reason == FailureKind::ContextWindow) {
            return vec![whole];
        }
        let parts = pack(group.pieces, group.size * 3 / 5);
        if parts.len() == 1 {
            return vec![whole];
        }
        let mut readings = Vec::new();
        for part in &parts {
            readings.push(self.read(part, true).await);
        }
        readings
    }

    async fn read(&self, group: &Group, is_part: bool) -> Reading {
        let files = group.pieces.iter().map(|piece| piece.file).collect();
        Reading { files, found: self.review(self.briefing.prompt(group, is_part)).await }
    }

    async fn review(&self, prompt: String) -> Result<Found, Failure> {
        let (report, mut conversation) = self.asker.ask(&self.briefing.system, prompt).await?;
        let Findings { summary, claims, unusable: mut dropped } = report;
        let (mut candidates, mut lost) = self.anchor_all(claims).await?;

        let mut interrupted = None;
        if !lost.is_empty() {
            let claims =
                match self.asker.ask_again(&mut conversation, &requote_request(&lost)).await {
                    Ok(Findings { claims, .. }) => claims,
                    Err(failure) => {
                        interrupted =
                            Some(failure).filter(|it| it.reason != FailureKind::UnreadableReply);
                        Vec::new()
                    }
                };
            let (placed, _) = self.anchor_all(claims).await?;
            let is_placed = |claim: &Claim| {
                placed.iter().any(|entry| entry.finding.title.eq_ignore_ascii_case(&claim.title))
            };
            lost.retain(|claim| !is_placed(claim));
            candidates.extend(placed);
        }
        dropped.extend(lost.iter().map(Claim::not_found));
        Ok(Found { summary, candidates, dropped, interrupted })
    }

    /// The entries for the claims whose quotes were found, and the other claims.
    async fn anchor_all(&self, claims: Vec<Claim>) -> Result<(Vec<Entry>, Vec<Claim>), Failure> {
        let code = Arc::clone(self.code);
        blocking(move || {
            let (mut placed, mut lost) = (Vec::new(), Vec::new());
            for claim in claims {
                match anchor(&code, &claim)? {
                    Some(entry) => placed.push(entry),
                    None => lost.push(claim),
                }
            }
            Ok((placed, lost))
        })
        .await
    }
}

fn requote_request(lost: &[Claim]) -> String {
    let titles: String = lost.iter().map(|claim| prompt::quoted(&claim.title)).collect();
    REQUOTE.replace("{findings}", &titles)
}
