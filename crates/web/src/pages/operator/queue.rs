//! The queue, its workers, and the jobs that failed.

use accounts::mail;
use askama::Template;
use askama_web::WebTemplate;
use axum::response::Response;
use chrono::{DateTime, Utc};
use store::GlobalTx;
use store::audit::{self, Action};
use store::jobs::failures::{self, Failure};
use store::jobs::{self, Backlog, Worker};
use store::paging::Cursor;

use crate::access::Operator;
use crate::forms::{Path, Query};
use crate::page::{Page, count};
use crate::pages::paging::Paged;
use crate::routes::Routes;
use crate::{Result, WebError};

const FAILURES: &str = "/operator/failures";

pub fn routes(routes: &mut Routes) {
    routes.get("/operator/queue", show).get(FAILURES, list_failures);
    routes.post("/operator/failures/{id}/retry", retry);
    routes.post("/operator/failures/{id}/discard", discard);
}

#[derive(Template, WebTemplate)]
#[template(path = "operator/queue.html")]
struct QueuePage {
    page: Page,
    backlog: Vec<Backlog>,
    workers: Vec<Worker>,
}

impl QueuePage {
    fn waiting(&self) -> i64 {
        self.backlog.iter().map(|kind| kind.waiting).sum()
    }

    fn live_workers(&self) -> usize {
        self.workers.iter().filter(|worker| worker.is_alive).count()
    }

    /// To the second at first, since a healthy queue and heartbeat never reach a minute.
    fn age(&self, since: &DateTime<Utc>) -> String {
        match (self.page.now - *since).num_seconds().max(0) {
            seconds @ ..120 => count(seconds, "second"),
            seconds @ ..7200 => count(seconds / 60, "minute"),
            seconds => count(seconds / 3600, "hour"),
        }
    }
}

async fn show(operator: Operator) -> Result<QueuePage> {
    let (backlog, workers) =
        (jobs::backlog(&operator.db).await?, jobs::workers::<jobs::TendPull>(&operator.db).await?);
    Ok(QueuePage { page: operator.page().await?, backlog, workers })
}

#[derive(Template, WebTemplate)]
#[template(path = "operator/failures.html")]
struct FailuresPage {
    page: Page,
    list: Paged<Failure>,
}

async fn list_failures(
    operator: Operator,
    Query(cursor): Query<Cursor<i64>>,
) -> Result<FailuresPage> {
    let found = failures::list(&mut operator.db.global().await?, cursor).await?;
    Ok(FailuresPage { page: operator.page().await?, list: Paged::new(found, &())? })
}

async fn retry(operator: Operator, Path(id): Path<i64>) -> Result<Response> {
    let mut tx = operator.db.global().await?;
    let job = failures::lock(&mut tx, id).await?.ok_or_else(moved_on)?;
    if mail::is_lost(&job) {
        return Err(WebError::Refused("That mail is gone. It must be asked for again.".into()));
    }
    failures::retry(&mut tx, &job).await?;
    commit(&operator, tx, Action::RetryJob, &job).await?;
    operator.done(format!("Job {id} is back in the queue."), FAILURES).await
}

async fn discard(operator: Operator, Path(id): Path<i64>) -> Result<Response> {
    let mut tx = operator.db.global().await?;
    // A review may be waiting on a job that still has attempts.
    let job = failures::lock(&mut tx, id).await?.filter(|job| job.next_attempt_at.is_none());
    let job = job.ok_or_else(moved_on)?;
    failures::discard(&mut tx, &job).await?;
    commit(&operator, tx, Action::DiscardJob, &job).await?;
    operator.done(format!("Job {id} is discarded."), FAILURES).await
}

async fn commit(
    operator: &Operator,
    mut tx: GlobalTx,
    action: Action,
    job: &Failure,
) -> Result<()> {
    let event = action.on(job.to_string());
    audit::record_for_account(&mut tx, &operator.actor(), None, event).await?;
    Ok(tx.commit().await?)
}

fn moved_on() -> WebError {
    WebError::Refused("That job has moved on since the list was shown. Reload the list.".into())
}
