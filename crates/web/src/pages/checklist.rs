//! The steps from a new organization to its first review, and asking for a review.
//!
//! Nothing is ticked off by hand: each step is read from the state that it brings about.

use axum::response::Response;
use domain::{RepoId, Request, Role};
use integrations::settings::Stack;
use serde::Deserialize;
use store::audit::{self, Action};
use store::open_pulls::{self, OpenPull};
use store::{installations, provider_keys, repositories, requests, reviews};

use crate::access::OrgMember;
use crate::forms::Path;
use crate::routes::Routes;
use crate::{Result, WebError, paths};

const PULLS_SHOWN: i64 = 5;

pub fn routes(routes: &mut Routes) {
    routes.post("/o/{slug}/repositories/{id}/pulls/{number}/review", review_now);
}

/// For `organization/checklist.html`.
pub struct Checklist {
    pub steps: [Step; 4],
    pub is_admin: bool,
    /// Empty until the steps are done.
    pub pulls: Vec<OpenPull>,
}

pub struct Step {
    pub title: &'static str,
    pub text: &'static str,
    pub is_done: bool,
    /// Under the organization's path.
    pub path: &'static str,
}

impl Checklist {
    /// `None` once a pull request has been read.
    pub async fn of(member: &OrgMember) -> Result<Option<Self>> {
        let mut tx = member.tx().await?;
        if reviews::any_read(&mut tx).await? {
            tx.commit().await?;
            return Ok(None);
        }
        let is_installed = !installations::list(&mut tx).await?.is_empty();
        let has_repositories = !repositories::counts(&mut tx).await?.is_empty();
        let keys = provider_keys::list(&mut tx).await?;
        let stack = Stack::read(&mut tx, &member.config.terms, None).await?;
        let has_model = stack.lack(&keys).is_none();

        let step = |title, text, is_done, path| Step { title, text, is_done, path };
        let steps = [
            step(
                "Install the GitHub App",
                "It lets Plumbline read pull requests and post reviews.",
                is_installed,
                "/repositories",
            ),
            step(
                "Choose repositories",
                "Only those that you give the App are ever read.",
                has_repositories,
                "/repositories",
            ),
            step(
                "Add a model key",
                "Reviews run on your own account with a model provider.",
                !keys.is_empty(),
                "/keys",
            ),
            step(
                "Choose a model",
                "Your first key sets a default, which you can change at any time.",
                has_model,
                "/settings",
            ),
        ];
        let mut list = Self { steps, is_admin: member.role >= Role::Admin, pulls: Vec::new() };
        if list.next().is_none() {
            list.pulls = open_pulls::newest(&mut tx, None, PULLS_SHOWN).await?;
        }
        tx.commit().await?;
        Ok(Some(list))
    }

    /// The place of the first step that is still to do.
    pub fn next(&self) -> Option<usize> {
        self.steps.iter().position(|step| !step.is_done)
    }
}

#[derive(Deserialize)]
struct PullPath {
    id: RepoId,
    number: u64,
}

async fn review_now(
    member: OrgMember,
    Path(PullPath { id, number }): Path<PullPath>,
) -> Result<Response> {
    let mut tx = member.tx().await?;
    let repository = repositories::find(&mut tx, id).await?.ok_or(WebError::NotFound)?;
    let name = format!("{repository}#{number}");
    // A second click must not pay for a second review.
    match open_pulls::is_busy(&mut tx, id, number).await? {
        None => return Err(WebError::Refused(format!("{name} is not open."))),
        Some(true) => {}
        Some(false) => {
            requests::send(&mut tx, id, number, &Request::Rerun { by: None }).await?;
            audit::record(&mut tx, &member.actor(), Action::RequestReview.on(&name)).await?;
        }
    }
    tx.commit().await?;
    member
        .done(
            format!("The review of {name} is on its way."),
            &paths::organization(&member.org.slug),
        )
        .await
}
