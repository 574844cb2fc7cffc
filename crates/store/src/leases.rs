//! Who works on a pull request.
//!
//! The queue restarts a job whose worker has gone quiet, and that worker may
//! yet wake. So a worker holds a lease, and checks it in every transaction.
//!
//! Invariant: a pull request with work left has a lease or a job. Both change
//! under its row lock.

use std::time::Duration;

use domain::{OrgId, PullRequestId, RepoId};
use uuid::Uuid;

use crate::jobs::{self, TendPull};
use crate::{Db, Result, TenantTx, notify, requests};

pub const TERM: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy)]
pub struct Lease {
    pub org: OrgId,
    pub pull: PullRequestId,
    pub(crate) token: Uuid,
    /// Starts since the last one that ended well, this one included.
    pub tries: u32,
    /// What is left of a wait that a new request has cut short.
    pub early_by: Option<Duration>,
}

/// How a turn ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Release {
    /// Well. Any work that is left starts at once.
    Done,
    /// This try failed. Another follows.
    Retry(Duration),
    /// Nothing could be tried, through no fault of the pull request.
    Wait(Duration),
    /// The same, but the job is failing and the queue will say when to try again.
    Interrupted,
}

/// Takes the lease. If another worker holds it, leaves a job for when it would run out.
pub async fn take(tx: &mut TenantTx, pull: PullRequestId) -> Result<Option<Lease>> {
    let (org, token) = (tx.org_id(), Uuid::new_v4());
    let row = sqlx::query!(
        r#"SELECT lease IS NOT NULL AS "held!", tries, now() AS "now!",
                  CASE WHEN busy_until > now() THEN busy_until END AS until
           FROM pull_requests WHERE org_id = $1 AND id = $2 FOR NO KEY UPDATE"#,
        org.0,
        pull.0,
    );
    let Some(row) = row.fetch_optional(tx.conn()).await? else { return Ok(None) };
    if let Some(until) = row.until.filter(|_| row.held) {
        jobs::enqueue_at(tx, &TendPull { org, pull }, until).await?;
        return Ok(None);
    }
    sqlx::query!(
        "UPDATE pull_requests
         SET lease = $3, busy_until = now() + make_interval(secs => $4), tries = tries + 1
         WHERE org_id = $1 AND id = $2",
        org.0,
        pull.0,
        token,
        TERM.as_secs_f64(),
    )
    .execute(tx.conn())
    .await?;
    let early_by = row.until.and_then(|until| (until - row.now).to_std().ok());
    Ok(Some(Lease { org, pull, token, tries: row.tries as u32 + 1, early_by }))
}

impl Lease {
    /// Renews the lease, in a transaction in which it cannot be lost. `None` if it has been.
    pub async fn begin(&self, db: &Db) -> Result<Option<TenantTx>> {
        let mut tx = db.tenant(self.org).await?;
        let renewed = sqlx::query!(
            "UPDATE pull_requests SET busy_until = now() + make_interval(secs => $4)
             WHERE org_id = $1 AND id = $2 AND lease = $3",
            self.org.0,
            self.pull.0,
            self.token,
            TERM.as_secs_f64(),
        )
        .execute(tx.conn())
        .await?;
        Ok((renewed.rows_affected() == 1).then_some(tx))
    }

    pub async fn release(&self, db: &Db, how: Release) -> Result<()> {
        let Some(mut tx) = self.begin(db).await? else { return Ok(()) };
        let (tries, delay) = match how {
            Release::Done => (0, Duration::ZERO),
            Release::Retry(delay) => (self.tries, delay),
            Release::Wait(delay) => (self.tries - 1, delay),
            Release::Interrupted => (self.tries - 1, Duration::ZERO),
        };
        let row = sqlx::query!(
            r#"UPDATE pull_requests
               SET lease = NULL, busy_until = now() + make_interval(secs => $3), tries = $4
               WHERE org_id = $1 AND id = $2
               RETURNING busy_until, id IN (SELECT pull_request_id FROM work_left) AS "work_left!""#,
            self.org.0,
            self.pull.0,
            delay.as_secs_f64(),
            tries as i32,
        )
        .fetch_one(tx.conn())
        .await?;
        if row.work_left && how != Release::Interrupted {
            let job = TendPull { org: self.org, pull: self.pull };
            jobs::enqueue_at(&mut tx, &job, row.busy_until).await?;
        }
        tx.commit().await
    }
}

/// Wakes every pull request that has work left and that nobody is attending to.
pub async fn sweep(tx: &mut TenantTx) -> Result<()> {
    let org = tx.org_id();
    let orphans = sqlx::query_scalar!(
        "SELECT id FROM pull_requests
         WHERE org_id = $1 AND busy_until < now() AND id IN (SELECT pull_request_id FROM work_left)
         FOR NO KEY UPDATE SKIP LOCKED",
        org.0,
    );
    for pull in orphans.fetch_all(tx.conn()).await? {
        jobs::enqueue(tx, &TendPull { org, pull: pull.into() }).await?;
    }
    Ok(())
}

/// For a process that knows it is the only worker: whoever holds a lease is dead.
pub async fn revoke_all(tx: &mut TenantTx) -> Result<()> {
    let org = tx.org_id();
    sqlx::query!(
        "UPDATE pull_requests SET lease = NULL, busy_until = '-infinity'
         WHERE org_id = $1 AND lease IS NOT NULL",
        org.0,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Stops the turns that are running on these repositories, or on all of the tenant's. A worker
/// that is woken finds its lease gone, and the next turn sees why.
pub(crate) async fn interrupt(tx: &mut TenantTx, repositories: Option<&[RepoId]>) -> Result<()> {
    let org = tx.org_id();
    let busy = sqlx::query_scalar!(
        "UPDATE pull_requests SET lease = NULL, busy_until = '-infinity'
         WHERE org_id = $1 AND ($2::bigint[] IS NULL OR repository_id = ANY($2))
           AND id IN (SELECT pull_request_id FROM work_left)
         RETURNING id",
        org.0,
        repositories as Option<&[RepoId]>,
    );
    for pull in busy.fetch_all(tx.conn()).await? {
        jobs::enqueue(tx, &TendPull { org, pull: pull.into() }).await?;
        notify(tx, requests::CHANNEL, &pull.to_string()).await?;
    }
    Ok(())
}
