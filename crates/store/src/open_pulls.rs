//! The open pull requests that the console offers to review.

use domain::{RepoId, Repository};

use crate::{Result, TenantTx};

pub struct OpenPull {
    pub repository: Repository,
    pub number: u64,
    /// As it was when the head, base or state last changed.
    pub title: String,
    /// Work on it is waiting or under way.
    pub is_busy: bool,
}

/// In one repository, or in all that the App can reach.
pub async fn newest(
    tx: &mut TenantTx,
    repository: Option<RepoId>,
    limit: i64,
) -> Result<Vec<OpenPull>> {
    let rows = sqlx::query!(
        r#"SELECT r.id, r.owner, r.name, p.number, p.title,
                  EXISTS (SELECT FROM work_left WHERE org_id = $1 AND pull_request_id = p.id) AS "is_busy!"
           FROM pull_requests p JOIN repositories r ON (r.org_id, r.id) = (p.org_id, p.repository_id)
           WHERE p.org_id = $1 AND p.open AND p.head IS NOT NULL AND r.removed_at IS NULL
             AND ($2::bigint IS NULL OR r.id = $2)
           ORDER BY p.head_since DESC, p.number DESC LIMIT $3"#,
        tx.org_id().0,
        repository.map(|id| id.0),
        limit,
    )
    .map(|row| OpenPull {
        repository: Repository { id: row.id.into(), owner: row.owner, name: row.name },
        number: row.number as u64,
        title: row.title,
        is_busy: row.is_busy,
    });
    Ok(rows.fetch_all(tx.conn()).await?)
}

/// Locks the pull request, and says whether it has work left. `None` if it is not known to be open.
pub async fn is_busy(tx: &mut TenantTx, repository: RepoId, number: u64) -> Result<Option<bool>> {
    let org = tx.org_id();
    let lock = sqlx::query_scalar!(
        "SELECT id FROM pull_requests
         WHERE org_id = $1 AND repository_id = $2 AND number = $3 AND open FOR NO KEY UPDATE",
        org.0,
        repository.0,
        number as i64,
    );
    let Some(id) = lock.fetch_optional(tx.conn()).await? else { return Ok(None) };
    let work = sqlx::query_scalar!(
        "SELECT EXISTS (SELECT FROM work_left WHERE org_id = $1 AND pull_request_id = $2)",
        org.0,
        id,
    );
    Ok(work.fetch_one(tx.conn()).await?)
}
