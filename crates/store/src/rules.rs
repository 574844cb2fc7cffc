//! The rules that each repository has been taught.

use chrono::{DateTime, Utc};
use domain::{RepoId, Rule, RuleId};
use sqlx::{Postgres, QueryBuilder};

use crate::audit::{self, Action, Actor};
use crate::paging::{Cursor, Slice};
use crate::{Result, TenantTx};

#[derive(sqlx::FromRow)]
pub struct Learned {
    pub id: RuleId,
    pub repository_id: RepoId,
    /// As `owner/name`.
    pub repository: String,
    pub text: String,
    pub paths: Vec<String>,
    /// The GitHub login of who taught it.
    pub author: String,
    /// The address of their comment.
    pub source: String,
    pub taught_at: DateTime<Utc>,
    pub edited_at: Option<DateTime<Utc>>,
}

pub async fn add(
    tx: &mut TenantTx,
    repository: RepoId,
    rule: &Rule,
    author: &str,
    source: &str,
) -> Result<()> {
    sqlx::query!(
        "INSERT INTO rules (org_id, id, repository_id, text, paths, author, source)
         VALUES ($1, $2, $3, $4, $5, $6, $7)",
        tx.org_id().0,
        RuleId::generate().0,
        repository.0,
        rule.text,
        &rule.paths,
        author,
        source,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Oldest first, so that a new one leaves the start of a prompt as it was.
pub async fn of_repository(tx: &mut TenantTx, repository: RepoId) -> Result<Vec<Rule>> {
    let rules = sqlx::query_as!(
        Rule,
        "SELECT text, paths FROM rules WHERE org_id = $1 AND repository_id = $2 ORDER BY id",
        tx.org_id().0,
        repository.0,
    );
    Ok(rules.fetch_all(tx.conn()).await?)
}

/// A page of one repository's, or of all the tenant's.
pub async fn list(
    tx: &mut TenantTx,
    repository: Option<RepoId>,
    cursor: Cursor<RuleId>,
) -> Result<Slice<Learned, RuleId>> {
    let mut query = select(tx);
    if let Some(repository) = repository {
        query.push(" AND repository_id = ").push_bind(repository);
    }
    cursor.fetch(tx, query).await
}

pub async fn find(tx: &mut TenantTx, id: RuleId) -> Result<Option<Learned>> {
    let mut query = select(tx);
    query.push(" AND id = ").push_bind(id);
    Ok(query.build_query_as().fetch_optional(tx.conn()).await?)
}

fn select(tx: &TenantTx) -> QueryBuilder<Postgres> {
    let mut query = QueryBuilder::new(
        "SELECT id, repository_id, text, paths, author, source, taught_at, edited_at,
                (SELECT owner || '/' || name FROM repositories r
                 WHERE (r.org_id, r.id) = (rules.org_id, repository_id)) AS repository
         FROM rules WHERE org_id = ",
    );
    query.push_bind(tx.org_id());
    query
}

pub async fn edit(tx: &mut TenantTx, actor: &Actor, learned: &Learned, rule: &Rule) -> Result<()> {
    sqlx::query!(
        "UPDATE rules SET text = $3, paths = $4, edited_at = $5 WHERE org_id = $1 AND id = $2",
        tx.org_id().0,
        learned.id.0,
        rule.text,
        &rule.paths,
        actor.at,
    )
    .execute(tx.conn())
    .await?;
    audit::record(tx, actor, Action::EditRule.on(learned.subject(&rule.text))).await
}

pub async fn delete(tx: &mut TenantTx, actor: &Actor, learned: &Learned) -> Result<()> {
    sqlx::query!("DELETE FROM rules WHERE org_id = $1 AND id = $2", tx.org_id().0, learned.id.0)
        .execute(tx.conn())
        .await?;
    audit::record(tx, actor, Action::DeleteRule.on(learned.subject(&learned.text))).await
}

impl Learned {
    fn subject(&self, text: &str) -> String {
        format!("{}: {text}", self.repository)
    }
}
