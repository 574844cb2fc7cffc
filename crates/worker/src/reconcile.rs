//! The poll for what webhooks missed. GitHub never sends one again by itself.
//!
//! Invariant: installing the App reviews nothing. The heads that are open when a
//! repository is first polled are recorded, and only later ones count as changes.

use std::collections::HashSet;
use std::sync::Arc;

use chrono::Utc;
use domain::{OrgId, RepoId, Request};
use github::{PullRequest, Repo};
use store::jobs::{self, Reconcile};
use store::pulls::{self, Seen};
use store::repositories::{self, Installed};
use store::{Db, calls, deliveries, leases, requests};

use crate::{ConfiguredOrg, Worker};

pub async fn run(worker: Arc<Worker>, job: Reconcile) -> anyhow::Result<()> {
    let Some(tenant) = worker.config.tenants.get(job.org) else { return Ok(()) };
    let db = &worker.config.db;

    let mut tx = db.tenant(job.org).await?;
    leases::sweep(&mut tx).await?;
    deliveries::prune(&mut tx).await?;
    calls::prune(&mut tx).await?;
    // First, so that a webhook's call for a poll, if one comes meanwhile, is not put off by this.
    jobs::enqueue_at(&mut tx, &job, Utc::now() + worker.config.reconcile_every).await?;
    tx.commit().await?;

    for installed in list_repositories(&worker, job.org, tenant).await? {
        let repo = tenant.app.repo(installed.installation, installed.repository.clone());
        if let Err(error) = poll(db, job.org, &repo, &installed).await {
            let (org, repo) = (&tenant.login, &installed.repository.name);
            tracing::warn!(org, repo, %error, "could not poll a repository");
            if matches!(error.downcast_ref(), Some(github::Error::RateLimited { .. })) {
                break;
            }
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

/// Brings our list of repositories into line with GitHub's.
async fn list_repositories(
    worker: &Worker,
    org: OrgId,
    tenant: &ConfiguredOrg,
) -> anyhow::Result<Vec<Installed>> {
    let db = &worker.config.db;
    // Read before GitHub is asked, or a repository that a webhook adds meanwhile would look lost.
    let before = repositories::installed(&mut db.tenant(org).await?).await?;
    let mut reachable = Vec::new();
    for installation in tenant.installations().await? {
        let listed = tenant.app.repositories(installation.id).await?;
        reachable.extend(listed.into_iter().map(|repository| (installation.id, repository)));
    }
    let ids: HashSet<_> = reachable.iter().map(|(_, one)| one.id).collect();
    let lost: Vec<RepoId> =
        before.iter().map(|one| one.repository.id).filter(|id| !ids.contains(id)).collect();

    let mut tx = db.tenant(org).await?;
    for (installation, repository) in &reachable {
        repositories::put(&mut tx, *installation, repository).await?;
    }
    for id in &lost {
        repositories::remove(&mut tx, *id).await?;
    }
    let installed = repositories::installed(&mut tx).await?;
    tx.commit().await?;
    for id in lost {
        worker.config.mirrors.remove(org, id).await?;
    }
    Ok(installed)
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
        if known.remove(&now.number).flatten() != Some(seen(now)) {
            missed.push((now.number, Request::Changed { hint: Some(pull::target_of(now)) }));
        }
    }
    let closed = known.into_iter().filter(|(_, seen)| seen.is_some());
    missed.extend(closed.map(|(number, _)| (number, Request::Changed { hint: None })));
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
        pulls::set_seen(&mut tx, pull, &seen(now), now.updated_at).await?;
    }
    repositories::set_polled(&mut tx, id, began).await?;
    Ok(tx.commit().await?)
}
