//! Attempts to review a head, from their start to their publication.

use chrono::{DateTime, Utc};
use domain::analytics::Facets;
use domain::verdict::Conclusion;
use domain::{
    CheckRunId, Finding, Outcome, Progress, PullRequestId, RepoId, Report, ReviewId, Sha, Target,
    Trigger, Usd,
};
use sqlx::types::Json;

use crate::pulls::PullState;
use crate::{Result, TenantTx};

#[derive(Debug, Clone)]
pub struct Review {
    pub id: ReviewId,
    pub target: Target,
    pub trigger: Trigger,
    pub stage: Stage,
    pub check: Option<CheckRunId>,
    pub spent: Usd,
    /// `None` exactly while it is running.
    pub report: Option<Report>,
    /// Why GitHub would not take the outcome.
    pub unpublished: Option<String>,
    pub started_at: DateTime<Utc>,
}

impl Review {
    pub fn outcome(&self) -> Option<&Outcome> {
        self.report.as_ref().map(|report| &report.result.outcome)
    }

    pub fn is_superseded(&self) -> bool {
        self.outcome() == Some(&Outcome::Superseded)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "review_stage", rename_all = "lowercase")]
pub enum Stage {
    Running,
    /// The outcome is saved, and may or may not have been posted.
    Publishing,
    /// It was published, and a dismissal or waiver has changed what should be shown.
    Amending,
    Finished,
}

pub async fn start(
    tx: &mut TenantTx,
    pull: &PullState,
    target: Target,
    trigger: Trigger,
    (title, author): (&str, &str),
) -> Result<Review> {
    let (org, id) = (tx.org_id(), ReviewId::generate());
    let started_at = sqlx::query_scalar!(
        "INSERT INTO reviews
             (org_id, id, pull_request_id, repository_id, head, base_ref, trigger, title, author,
              number, started_at, asked_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, clock_timestamp(), (
             SELECT min(asked_at) FROM requests
             WHERE org_id = $1 AND pull_request_id = $3 AND stage <> 'done'))
         RETURNING started_at",
        org.0,
        id.0,
        pull.id.0,
        pull.repository.id.0,
        target.head.as_str(),
        target.base_ref,
        trigger as Trigger,
        title.replace('\0', ""),
        author,
        pull.number as i64,
    )
    .fetch_one(tx.conn())
    .await?;
    let (stage, spent) = (Stage::Running, Usd::ZERO);
    Ok(Review {
        id,
        target,
        trigger,
        stage,
        spent,
        check: None,
        report: None,
        unpublished: None,
        started_at,
    })
}

pub async fn latest(tx: &mut TenantTx, pull: PullRequestId) -> Result<Option<Review>> {
    let org = tx.org_id();
    let row = sqlx::query!(
        r#"SELECT id, head AS "head: Sha", base_ref, trigger AS "trigger: Trigger",
                  stage AS "stage: Stage", check_run_id, spent, report AS "report: Json<Report>",
                  unpublished, started_at
           FROM reviews WHERE org_id = $1 AND pull_request_id = $2 ORDER BY started_at DESC LIMIT 1"#,
        org.0,
        pull.0,
    )
    .map(|row| Review {
        id: row.id.into(),
        target: Target { head: row.head, base_ref: row.base_ref },
        trigger: row.trigger,
        stage: row.stage,
        check: row.check_run_id.map(CheckRunId),
        spent: Usd::from_micros(row.spent as u64),
        report: row.report.map(|report| report.0),
        unpublished: row.unpublished,
        started_at: row.started_at,
    });
    Ok(row.fetch_optional(tx.conn()).await?)
}

/// Saves an attempt, and the ledger that its conclusion rests on.
pub async fn save(tx: &mut TenantTx, pull: &PullState, review: &Review) -> Result<()> {
    let org = tx.org_id();
    let report = review.report.as_ref();
    let outcome = review.outcome();
    let result = report.map(|report| &report.result);
    let usage = result.map(|result| &result.usage);
    let facets = result.map(|result| Facets::new(result, &result.reviewers)).unwrap_or_default();
    let blocks = |finding: &&Finding| report.is_some_and(|it| it.gate.is_blocking(finding));
    // A report made after a crash knows nothing of the calls before it. Their cost is unknown.
    sqlx::query!(
        "UPDATE reviews
         SET trigger = $3, stage = $4, check_run_id = $5, report = $6::text::json, outcome = $7,
             reason = $8, conclusion = $9, unpublished = $10, message = $11, findings = $12,
             blocking = $13, estimated = $14,
             strategy = $18, models = $19, lenses = $20, took_ms = $21,
             tokens = CASE WHEN $15 OR calls = 0 THEN $16::bigint END,
             cost = CASE WHEN $15 OR calls = 0 THEN $17::bigint END,
             reported_at = coalesce(reported_at, CASE WHEN $7::text IS NOT NULL THEN now() END),
             finished_at = coalesce(finished_at, CASE WHEN $4 = 'finished'::review_stage THEN now() END)
         WHERE org_id = $1 AND id = $2",
        org.0,
        review.id.0,
        review.trigger as Trigger,
        review.stage as Stage,
        review.check.map(|id| id.0),
        report.map(serde_json::to_string).transpose()?,
        outcome.map(|outcome| outcome.name()),
        outcome.and_then(|outcome| outcome.reason()),
        report.map(|report| report.conclusion(&pull.ledger)) as Option<Conclusion>,
        review.unpublished,
        outcome.and_then(Outcome::message).map(|message| message.replace('\0', "")),
        pull.ledger.open().count() as i32,
        pull.ledger.open().filter(blocks).count() as i32,
        usage.is_some_and(|usage| usage.estimated),
        usage.is_some_and(|usage| usage.calls > 0),
        usage.map(|usage| usage.tokens.total() as i64),
        usage.and_then(|usage| usage.cost_usd).map(|cost| cost.micros() as i64),
        facets.strategy,
        &facets.models,
        &facets.lenses,
        result.map_or(0, |result| result.timings.total_ms as i64),
    )
    .execute(tx.conn())
    .await?;
    if matches!(review.stage, Stage::Finished | Stage::Amending) {
        crate::findings::record(tx, pull, review).await?;
    }
    crate::pulls::save(tx, pull).await
}

pub async fn set_progress(tx: &mut TenantTx, id: ReviewId, progress: &Progress) -> Result<()> {
    let org = tx.org_id();
    sqlx::query!(
        "UPDATE reviews SET progress = $3::text::json WHERE org_id = $1 AND id = $2",
        org.0,
        id.0,
        serde_json::to_string(progress)?,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Attempts of the last hour that called a model, other than `this` one.
pub async fn paid_in_last_hour(
    tx: &mut TenantTx,
    pull: PullRequestId,
    this: ReviewId,
) -> Result<u32> {
    let org = tx.org_id();
    let count = sqlx::query_scalar!(
        r#"SELECT count(*) AS "count!" FROM reviews
           WHERE org_id = $1 AND pull_request_id = $2 AND id <> $3 AND calls > 0
             AND started_at > now() - interval '1 hour'"#,
        org.0,
        pull.0,
        this.0,
    );
    Ok(count.fetch_one(tx.conn()).await? as u32)
}

/// Whether a pull request has had an attempt of any kind.
pub async fn any(tx: &mut TenantTx, repository: RepoId, number: u64) -> Result<bool> {
    let org = tx.org_id();
    let any = sqlx::query_scalar!(
        r#"SELECT EXISTS (
               SELECT FROM pull_requests p
               JOIN reviews v ON (v.org_id, v.pull_request_id) = (p.org_id, p.id)
               WHERE p.org_id = $1 AND p.repository_id = $2 AND p.number = $3) AS "any!""#,
        org.0,
        repository.0,
        number as i64,
    );
    Ok(any.fetch_one(tx.conn()).await?)
}

/// Whether a model has read any of the tenant's pull requests.
pub async fn any_read(tx: &mut TenantTx) -> Result<bool> {
    let query = sqlx::query_scalar!(
        r#"SELECT EXISTS (SELECT FROM reviews WHERE org_id = $1 AND outcome IN ('complete', 'partial'))
           AS "any!""#,
        tx.org_id().0,
    );
    Ok(query.fetch_one(tx.conn()).await?)
}
