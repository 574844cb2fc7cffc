//! The commands that need no model.

use domain::settings::Forks;
use domain::{Command, Given, Ledger, Outcome, Waiver};
use github::Error;

use super::{Response, Standing, Talk};

const HELP: &str = include_str!("help.md");

impl Standing<'_> {
    /// A comment does not say which commit its writer was looking at. So a command that vouches for
    /// one commit counts only if that commit was there before the comment.
    pub(super) fn is_after(&self, given: &Given) -> bool {
        self.head_since.is_none_or(|pushed| pushed > given.origin.created_at)
    }
}

impl Talk<'_> {
    /// Carries out a command whose result shows in the summary and the check. `None` if it is not
    /// one of those, or cannot stand as it was given.
    pub(super) async fn in_silence(
        &self,
        given: &Given,
        standing: &mut Standing<'_>,
    ) -> Result<Option<Response>, Error> {
        let by = &given.by.login;
        let amended = match &given.command {
            review @ (Command::Review | Command::Steer { .. }) => {
                return Ok(self.start_review(review.clone(), given, standing));
            }
            Command::Dismiss { id, reason } if !reason.is_empty() => {
                let id = match id {
                    Some(id) => Some(id.clone()),
                    None => self.pull.finding_of_thread(given.origin).await?,
                };
                id.is_some_and(|id| standing.ledger.dismiss(&id, by, reason))
            }
            Command::Waive { reason } if !reason.is_empty() && !standing.is_after(given) => {
                let unread =
                    standing.report.as_mut().filter(|it| it.result.outcome != Outcome::Complete);
                let waiver = Waiver { by: by.clone(), reason: reason.clone() };
                unread.map(|report| report.waiver = Some(waiver)).is_some()
            }
            _ => false,
        };
        Ok(amended.then(|| Response { amended, ..Response::default() }))
    }

    /// `None` if it would cover a fork's commit that its writer may not have seen.
    pub(super) fn start_review(
        &self,
        review: Command,
        given: &Given,
        standing: &Standing<'_>,
    ) -> Option<Response> {
        let from_fork = self.prepared().is_ok_and(|prepared| prepared.pull_request.from_fork);
        let vouches = from_fork && self.settings.forks == Forks::OnCommand;
        let stands = !(vouches && standing.is_after(given));
        stands.then(|| Response { review: Some(review), ..Response::default() })
    }
}

pub const HEAD_MOVED: &str = "A new commit arrived around the time of this command, which covers \
                              one commit only. Please look at the new one and comment again.";

/// Why a writer's command was not carried out.
pub fn refusal(given: &Given, standing: &Standing<'_>) -> &'static str {
    match &given.command {
        Command::Dismiss { reason, .. } | Command::Waive { reason } if reason.is_empty() => {
            "Please give a reason, for whoever reads this later: `/review dismiss ID REASON` or \
             `/review waive REASON`."
        }
        Command::Dismiss { .. } => {
            "I could not tell which finding you mean. Use `/review dismiss ID REASON` with an id \
             from the summary, or reply in the finding's own thread."
        }
        Command::Waive { .. } if !standing.is_after(given) => {
            "There is nothing to waive: only a skipped, partial or failed review of the current \
             commit can be. For a finding, use `/review dismiss ID REASON`."
        }
        _ => HEAD_MOVED,
    }
}

pub fn pause(is_on: bool, given: &Given, ledger: &mut Ledger) -> Response {
    let was_on = ledger.pause.is_on;
    if !ledger.pause.set(is_on, given.origin) {
        return Response::default();
    }
    match (was_on, is_on) {
        (_, true) => Response::say(
            "Pushes here will not be reviewed until `/review resume`. `/review` still reviews one \
             commit.",
        ),
        (true, false) => Response { resumed: true, ..Response::say("Pushes are reviewed again.") },
        (false, false) => Response::say("Reviews were not paused here."),
    }
}

pub fn help(name: &str) -> String {
    HELP.trim_end().replace("{name}", name)
}
