//! Pull requests: what GitHub last said of each, and what each has been told.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use domain::verdict::Conclusion;
use domain::{
    CommentId, InstallationId, Ledger, PullRequestId, RepoId, Repository, Sha, Sibling, Target,
};
use sqlx::types::Json;

use crate::{Result, TenantTx};

pub struct PullState {
    pub id: PullRequestId,
    pub repository: Repository,
    pub installation: InstallationId,
    /// The App no longer has access to the repository.
    pub removed: bool,
    pub number: u64,
    pub seen: Option<Seen>,
    /// By GitHub's clock, the head was pushed no later than this.
    pub head_since: Option<DateTime<Utc>>,
    pub ledger: Ledger,
    pub summary: Option<CommentId>,
    pub size_cap_lifted: bool,
}

/// The part of a pull request whose change calls for another look.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Seen {
    pub target: Target,
    pub draft: bool,
    pub open: bool,
}

impl Seen {
    fn from_columns(
        head: Option<Sha>,
        base_ref: Option<String>,
        draft: bool,
        open: bool,
    ) -> Option<Self> {
        Some(Self { target: Target { head: head?, base_ref: base_ref? }, draft, open })
    }
}

/// Finds or makes the row, and locks it.
pub async fn ensure(tx: &mut TenantTx, repository: RepoId, number: u64) -> Result<PullRequestId> {
    let org = tx.org_id();
    let id = sqlx::query_scalar!(
        "INSERT INTO pull_requests (org_id, id, repository_id, number) VALUES ($1, $2, $3, $4)
         ON CONFLICT (org_id, repository_id, number) DO UPDATE SET tries = pull_requests.tries
         RETURNING id",
        org.0,
        PullRequestId::generate().0,
        repository.0,
        number as i64,
    );
    Ok(id.fetch_one(tx.conn()).await?.into())
}

pub async fn load(tx: &mut TenantTx, id: PullRequestId) -> Result<PullState> {
    let org = tx.org_id();
    let row = sqlx::query!(
        r#"SELECT r.id AS repository_id, r.owner, r.name, r.installation_id, r.removed_at,
                  p.number, p.head AS "head: Sha", p.base_ref, p.draft, p.open, p.head_since,
                  p.ledger AS "ledger: Json<Ledger>", p.summary_id, p.size_cap_lifted
           FROM pull_requests p JOIN repositories r ON (r.org_id, r.id) = (p.org_id, p.repository_id)
           WHERE p.org_id = $1 AND p.id = $2"#,
        org.0,
        id.0,
    )
    .fetch_one(tx.conn())
    .await?;
    Ok(PullState {
        id,
        repository: Repository { id: row.repository_id.into(), owner: row.owner, name: row.name },
        installation: row.installation_id.into(),
        removed: row.removed_at.is_some(),
        number: row.number as u64,
        seen: Seen::from_columns(row.head, row.base_ref, row.draft, row.open),
        head_since: row.head_since,
        ledger: row.ledger.0,
        summary: row.summary_id.map(CommentId),
        size_cap_lifted: row.size_cap_lifted,
    })
}

/// Saves the ledger and what goes with it.
pub async fn save(tx: &mut TenantTx, pull: &PullState) -> Result<()> {
    let org = tx.org_id();
    sqlx::query!(
        "UPDATE pull_requests SET ledger = $3::text::json, summary_id = $4, size_cap_lifted = $5
         WHERE org_id = $1 AND id = $2",
        org.0,
        pull.id.0,
        serde_json::to_string(&pull.ledger)?,
        pull.summary.map(|id| id.0),
        pull.size_cap_lifted,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// `updated_at` is GitHub's. Returns the time by which the head had been pushed.
pub async fn set_seen(
    tx: &mut TenantTx,
    id: PullRequestId,
    seen: &Seen,
    title: &str,
    updated_at: DateTime<Utc>,
) -> Result<Option<DateTime<Utc>>> {
    let org = tx.org_id();
    let head_since = sqlx::query_scalar!(
        "UPDATE pull_requests SET head = $3, base_ref = $4, draft = $5, open = $6, title = $8,
             head_since = CASE WHEN head = $3 THEN head_since ELSE $7 END
         WHERE org_id = $1 AND id = $2 RETURNING head_since",
        org.0,
        id.0,
        seen.target.head.as_str(),
        seen.target.base_ref,
        seen.draft,
        seen.open,
        updated_at,
        title.replace('\0', ""),
    );
    Ok(head_since.fetch_one(tx.conn()).await?)
}

pub async fn set_closed(tx: &mut TenantTx, id: PullRequestId) -> Result<()> {
    let org = tx.org_id();
    sqlx::query!(
        "UPDATE pull_requests SET open = false WHERE org_id = $1 AND id = $2",
        org.0,
        id.0
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Those last known to be open, by number. An issue that was talked on has a row too, and no head.
pub async fn open(tx: &mut TenantTx, repository: RepoId) -> Result<HashMap<u64, Seen>> {
    let org = tx.org_id();
    let rows = sqlx::query!(
        r#"SELECT number, head AS "head: Sha", base_ref, draft FROM pull_requests
           WHERE org_id = $1 AND repository_id = $2 AND open AND head IS NOT NULL"#,
        org.0,
        repository.0,
    )
    .map(|row| {
        Some((row.number as u64, Seen::from_columns(row.head, row.base_ref, row.draft, true)?))
    });
    Ok(rows.fetch_all(tx.conn()).await?.into_iter().flatten().collect())
}

/// The open pull requests whose latest attempt, on `head`, still counts.
pub async fn at_head(tx: &mut TenantTx, repository: RepoId, head: &Sha) -> Result<Vec<Sibling>> {
    let org = tx.org_id();
    let rows = sqlx::query!(
        r#"SELECT p.number, latest.conclusion AS "conclusion: Conclusion"
           FROM pull_requests p, LATERAL (
               SELECT head, conclusion FROM reviews WHERE org_id = $1 AND pull_request_id = p.id
               ORDER BY started_at DESC LIMIT 1) latest
           WHERE p.org_id = $1 AND p.repository_id = $2 AND p.head = $3 AND p.open
             AND latest.head = $3 AND latest.conclusion IS DISTINCT FROM 'cancelled'
           ORDER BY p.number"#,
        org.0,
        repository.0,
        head.as_str(),
    )
    .map(|row| Sibling { number: row.number as u64, conclusion: row.conclusion });
    Ok(rows.fetch_all(tx.conn()).await?)
}
