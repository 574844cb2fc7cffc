//! The poll for what webhooks missed. GitHub never sends one again by itself.
//!
//! Invariant: installing the App reviews nothing. The heads that are open when a
//! repository is first polled are recorded, and only later ones count as changes.

use std::sync::Arc;

use chrono::Utc;
use domain::{OrgId, RepoId, Request};
use github::{PullRequest, Repo};
use store::jobs::{self, Reconcile};
use store::pulls::{self, Seen};
use store::repositories::{self, Installed};
use store::{Db, leases, requests, spending};
use tracing::Instrument;

use crate::tenants::Watch;
use crate::{Config, Worker};

/// A repository takes three calls, and GitHub allows 900 a minute. The poll keeps to a third.
const REPOSITORIES_A_MINUTE: u64 = 100;
const REPOSITORIES_A_ROUND: (u64, u64) = (25, 200);

pub async fn run(worker: Arc<Worker>, job: Reconcile) -> anyhow::Result<()> {
    let Config { db, tenants, reconcile_every, .. } = &worker.config;
    let mut tx = db.tenant(job.org).await?;
    leases::sweep(&mut tx).await?;
    spending::settle_abandoned(&mut tx, None).await?;
    let Some(watch) = tenants.watch(&mut tx, *reconcile_every).await? else {
        return Ok(tx.commit().await?);
    };
    // First, so that a webhook's call for a poll, if one comes meanwhile, is not put off by this,
    // and so that a round that fails is followed by the next as usual.
    jobs::enqueue_at(&mut tx, &job, Utc::now() + watch.every).await?;
    tx.commit().await?;

    if !watch.is_paused
        && let Err(error) =
            round(&worker, job.org, &watch).instrument(crate::telemetry::poll(&watch.name)).await
    {
        tracing::warn!(org = watch.name, %error, "could not poll");
    }
    Ok(())
}

/// With more repositories than fit in one round, they take turns.
async fn round(worker: &Worker, org: OrgId, watch: &Watch) -> anyhow::Result<()> {
    let (db, app) = (&worker.config.db, &watch.app);
    let mut installations = worker.config.tenants.refresh(db, org, app).await?;
    // The last of an hour's calls are kept for reviews.
    installations.retain(|id| !app.is_low_on_calls(*id));
    let (least, most) = REPOSITORIES_A_ROUND;
    let limit = (watch.every.as_secs() * REPOSITORIES_A_MINUTE / 60).clamp(least, most);

    let mut tx = db.tenant(org).await?;
    let due = repositories::take_turns(&mut tx, &installations, limit.cast_signed()).await?;
    tx.commit().await?;
    for installed in due {
        let repo = app.repo(installed.installation, installed.repository.clone());
        if let Err(error) = poll(db, org, &repo, &installed).await {
            if matches!(error.downcast_ref(), Some(github::Error::RateLimited { .. })) {
                return Err(error);
            }
            let (org, repo) = (&watch.name, &installed.repository.name);
            tracing::warn!(org, repo, %error, "could not poll a repository");
        }
    }
    Ok(())
}

pub fn seen(pull_request: &PullRequest) -> Seen {
    Seen {
        target: pull::target_of(pull_request),
        draft: pull_request.draft,
        open: pull_request.open,
    }
}

async fn poll(db: &Db, org: OrgId, repo: &Repo, installed: &Installed) -> anyhow::Result<()> {
    let id = installed.repository.id;
    let Some(since) = installed.polled_until else {
        return record_open_heads(db, org, repo, id).await;
    };
    let mut known = pulls::open(&mut db.tenant(org).await?, id).await?;
    let (open, comments) = tokio::try_join!(repo.open_pulls(), repo.comments_since(since))?;

    let mut missed = Vec::new();
    for now in &open {
        if known.remove(&now.number) != Some(seen(now)) {
            missed.push((now.number, Request::Changed { hint: Some(pull::target_of(now)) }));
        }
    }
    missed.extend(known.into_keys().map(|closed| (closed, Request::Changed { hint: None })));
    missed.extend(comments.iter().filter_map(|comment| Some((comment.number, comment.request()?))));

    for (number, request) in missed {
        let mut tx = db.tenant(org).await?;
        requests::send(&mut tx, id, number, &request).await?;
        tx.commit().await?;
    }
    // The mark moves only when there is news, so that GitHub can answer "not modified" for free.
    if let Some(newest) = comments.iter().map(|comment| comment.created_at).max() {
        let mut tx = db.tenant(org).await?;
        repositories::set_polled(&mut tx, id, newest).await?;
        tx.commit().await?;
    }
    Ok(())
}

async fn record_open_heads(db: &Db, org: OrgId, repo: &Repo, id: RepoId) -> anyhow::Result<()> {
    let began = Utc::now();
    let open = repo.open_pulls().await?;
    let mut tx = db.tenant(org).await?;
    for now in &open {
        let pull = pulls::ensure(&mut tx, id, now.number).await?;
        pulls::set_seen(&mut tx, pull, &seen(now), &now.title, now.updated_at).await?;
    }
    repositories::set_polled(&mut tx, id, began).await?;
    Ok(tx.commit().await?)
}
