//! Puts failed jobs back in the queue.

use anyhow::{Context, ensure};
use chrono::Utc;
use store::GlobalTx;
use store::audit::{self, Action, Actor};
use store::jobs::failures::{self, Failure};

use crate::Config;
use crate::database::Database;

/// With no ids, all of them. If one that is named cannot be retried, none is.
pub async fn retry(config: &Config, ids: &[i64]) -> anyhow::Result<String> {
    let database = Database::visit(config).await?;
    let mut tx = database.db.global().await?;
    let mut jobs = failures::lock_all(&mut tx).await?;
    for id in ids {
        let job = jobs.iter().find(|job| job.id == *id);
        let job = job.with_context(|| format!("there is no failed job {id}"))?;
        ensure!(!accounts::mail::is_lost(job), "the mail of job {id} is gone; ask for it again");
    }
    jobs.retain(|job| ids.is_empty() || ids.contains(&job.id));
    let lost = jobs.extract_if(.., |job| accounts::mail::is_lost(job)).count();
    for job in &jobs {
        retry_one(&mut tx, job).await?;
    }
    tx.commit().await?;
    database.close().await?;

    let mut said = format!("Jobs put back in the queue: {}.", jobs.len());
    if lost > 0 {
        said += &format!("\nMail that is out of attempts, and must be asked for again: {lost}.");
    }
    Ok(said)
}

async fn retry_one(tx: &mut GlobalTx, job: &Failure) -> store::Result<()> {
    failures::retry(tx, job).await?;
    let event = Action::RetryJob.on(job.to_string());
    audit::record_for_account(tx, &Actor::service(Utc::now()), None, event).await
}
