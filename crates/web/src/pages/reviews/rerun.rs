//! The re-run button, and the page that waits for the attempt that it asked for.
//!
//! A request names a pull request and not a commit, so a re-run reads whatever the head is by then.
//!
//! Invariant: an attempt is run again at most once, however often its button is pressed.

use askama::Template;
use askama_web::WebTemplate;
use axum::response::{IntoResponse, Redirect, Response};
use domain::{Request, Sha};
use store::audit::{self, Action};
use store::history::Turn;
use store::pulls::{self, PullState};
use store::{TenantTx, requests};

use super::review::{ReviewPath, Subject};
use super::words;
use crate::access::OrgMember;
use crate::forms::Path;
use crate::page::OrgPage;
use crate::{Result, WebError, paths};

const RERUN: Request = Request::Rerun { by: None };

/// What a member can do about an attempt.
pub enum Offer {
    Rerun,
    /// The head has moved to this commit, which has had no attempt.
    NewHead(Sha),
    Queued,
    /// It has not ended, or a newer attempt has taken its place.
    Nothing,
    Barred(&'static str),
}

pub async fn offer(tx: &mut TenantTx, it: &Subject) -> Result<Offer> {
    if it.is_under_way() || it.newer().is_some() {
        return Ok(Offer::Nothing);
    }
    if requests::waiting(tx, it.pull.id).await?.iter().any(|one| one.request == RERUN) {
        return Ok(Offer::Queued);
    }
    Ok(match &it.pull.seen {
        _ if it.pull.removed => Offer::Barred(
            "The App no longer has access to this repository, so it cannot be reviewed again.",
        ),
        Some(seen) if !seen.open => {
            Offer::Barred("The pull request is closed, so it cannot be reviewed again.")
        }
        Some(seen) if seen.target.head != it.attempt.head => {
            Offer::NewHead(seen.target.head.clone())
        }
        _ => Offer::Rerun,
    })
}

pub async fn ask(
    member: OrgMember,
    Path(ReviewPath { review }): Path<ReviewPath>,
) -> Result<Redirect> {
    let mut tx = member.tx().await?;
    let PullState { repository, number, .. } = Subject::load(&mut tx, review).await?.pull;
    // Under the row's lock, a second click sees the first one's request or its attempt.
    pulls::ensure(&mut tx, repository.id, number).await?;
    let it = Subject::load(&mut tx, review).await?;
    match offer(&mut tx, &it).await? {
        Offer::Barred(why) => return Err(WebError::Refused(why.to_owned())),
        Offer::Queued | Offer::Nothing => {}
        Offer::Rerun | Offer::NewHead(_) => {
            requests::send(&mut tx, repository.id, number, &RERUN).await?;
            let event = Action::RerunReview.on(format!("{repository}#{number}"));
            audit::record(&mut tx, &member.actor(), event).await?;
        }
    }
    tx.commit().await?;
    Ok(Redirect::to(&paths::rerun(&member.org.slug, &review)))
}

#[derive(Template, WebTemplate)]
#[template(path = "reviews/queued.html")]
struct QueuedPage {
    page: OrgPage,
    it: Subject,
}

/// Waits while the request does, and then leads to what came of it.
pub async fn follow(
    member: OrgMember,
    Path(ReviewPath { review }): Path<ReviewPath>,
) -> Result<Response> {
    let mut tx = member.tx().await?;
    let it = Subject::load(&mut tx, review).await?;
    if matches!(offer(&mut tx, &it).await?, Offer::Queued) {
        tx.commit().await?;
        return Ok(QueuedPage { page: member.page().await?, it }.into_response());
    }
    // The request may have been answered since the attempts were read.
    let it = Subject::load(&mut tx, review).await?;
    let latest = it.newer().unwrap_or(&it.attempt);
    Ok(Redirect::to(&paths::review(&member.org.slug, &latest.id)).into_response())
}
