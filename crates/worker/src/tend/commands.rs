//! Carries out the commands that need no model.

use domain::settings::Forks;
use domain::{Asker, Command, Origin, Outcome, Request, Waiver};
use pull::{Prepared, Refusal};
use store::requests::RequestId;
use store::reviews::{self, Stage};

use super::Turn;
use crate::lease::Stop;

struct Given {
    id: RequestId,
    command: Command,
    by: Asker,
    origin: Origin,
}

impl Turn<'_> {
    /// Refuses what cannot stand as it was given.
    ///
    /// A comment does not say which commit its writer was looking at. So a command that vouches for
    /// one commit counts only if that commit was there before the comment.
    pub(super) async fn screen_commands(&mut self, prepared: &Prepared<'_>) -> Result<(), Stop> {
        let vouches =
            prepared.pull_request.from_fork && prepared.settings.forks == Forks::OnCommand;
        for given in self.commands() {
            let late = self.state.head_since.is_none_or(|pushed| pushed > given.origin.created_at);
            let refusal = match &given.command {
                Command::Dismiss { reason, .. } | Command::Waive { reason }
                    if reason.is_empty() =>
                {
                    Refusal::NoReason
                }
                Command::Waive { .. } if late => Refusal::HeadMoved,
                Command::Review if late && vouches => Refusal::HeadMoved,
                _ => continue,
            };
            self.refuse(&given, refusal).await?;
        }
        Ok(())
    }

    /// Returns whether a finding was dismissed.
    pub(super) async fn dismiss(&mut self) -> Result<bool, Stop> {
        let mut dismissed = false;
        for given in self.commands() {
            let Command::Dismiss { id, reason } = &given.command else { continue };
            let id = match id {
                Some(id) => Some(id.clone()),
                None => self.pull.finding_of_thread(given.origin).await?,
            };
            if id.is_some_and(|id| self.state.ledger.dismiss(&id, &given.by.login, reason)) {
                self.amend(&given).await?;
                dismissed = true;
            } else {
                self.refuse(&given, Refusal::NoSuchFinding).await?;
            }
        }
        Ok(dismissed)
    }

    /// Returns whether the latest attempt was waived. `current` says that it is for today's head.
    pub(super) async fn waive(&mut self, current: bool) -> Result<bool, Stop> {
        let mut waived = false;
        for given in self.commands() {
            let Command::Waive { reason } = &given.command else { continue };
            let report = self.latest.as_mut().and_then(|review| review.report.as_mut());
            match report.filter(|report| current && report.result.outcome != Outcome::Complete) {
                Some(report) => {
                    report.waiver =
                        Some(Waiver { by: given.by.login.clone(), reason: reason.clone() });
                    self.amend(&given).await?;
                    waived = true;
                }
                None => self.refuse(&given, Refusal::NothingToWaive).await?,
            }
        }
        Ok(waived)
    }

    /// Saves what a command changed, and that GitHub does not show it yet.
    async fn amend(&mut self, given: &Given) -> Result<(), Stop> {
        let mut tx = self.lease.begin().await?;
        if let Some(review) = &mut self.latest {
            if review.stage == Stage::Finished && !review.is_superseded() {
                review.stage = Stage::Amending;
            }
            reviews::save(&mut tx, &self.state, review).await?;
        }
        self.inbox.finish_in(&mut tx, |waiting| waiting.id == given.id).await?;
        tracing::info!(by = given.by.login, command = ?given.command, "carried out a command");
        Ok(tx.commit().await?)
    }

    /// The request is finished first: better no answer than two.
    async fn refuse(&mut self, given: &Given, refusal: Refusal) -> Result<(), Stop> {
        self.inbox.finish(|waiting| waiting.id == given.id).await?;
        self.pull.refuse(given.origin, refusal).await;
        Ok(())
    }

    fn commands(&self) -> Vec<Given> {
        let given = self.inbox.iter().filter_map(|waiting| match waiting.request.clone() {
            Request::Command { command, by, origin } => {
                Some(Given { id: waiting.id, command, by, origin })
            }
            _ => None,
        });
        given.collect()
    }
}
