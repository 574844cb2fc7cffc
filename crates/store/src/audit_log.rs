//! Reading the two audit logs.

use chrono::{DateTime, Utc};
use sqlx::{Postgres, QueryBuilder};

use crate::paging::{Cursor, Slice};
use crate::{GlobalTx, Result, TenantTx};

#[derive(Debug, sqlx::FromRow)]
pub struct Entry {
    pub at: DateTime<Utc>,
    /// An address. In the workspace's log, it is `None` once that account is deleted.
    pub actor: Option<String>,
    /// In the workspace's log, the address of the account that it concerns.
    pub account: Option<String>,
    pub ip: Option<String>,
    /// The name of an [`crate::audit::Action`], perhaps of another release.
    pub action: String,
    pub subject: String,
    pub succeeded: bool,
}

pub struct Filter<'a> {
    /// An address: the actor in an organization's log, and the account in the workspace's.
    pub person: Option<&'a str>,
    pub action: Option<&'a str>,
    pub succeeded: Option<bool>,
}

pub struct Log {
    pub entries: Slice<Entry, i64>,
    /// Each action that is anywhere in the log, in order.
    pub actions: Vec<String>,
}

pub async fn of_organization(
    tx: &mut TenantTx,
    filter: &Filter<'_>,
    cursor: Cursor<i64>,
) -> Result<Log> {
    let org = tx.org_id();
    let mut query = QueryBuilder::new(
        "SELECT id, at, actor_email AS actor, NULL AS account, ip, action, subject, succeeded
         FROM audit_events WHERE org_id = ",
    );
    query.push_bind(org);
    if let Some(person) = filter.person {
        query.push(" AND actor_email = ").push_bind(person);
    }
    // One step through the index for each action, where DISTINCT would read every row.
    let actions = sqlx::query_scalar!(
        r#"WITH RECURSIVE found(action) AS (
               SELECT min(action) FROM audit_events WHERE org_id = $1
               UNION ALL
               SELECT (SELECT min(action) FROM audit_events
                       WHERE org_id = $1 AND action > found.action)
               FROM found WHERE action IS NOT NULL)
           SELECT action AS "action!" FROM found WHERE action IS NOT NULL"#,
        org.0,
    );
    let actions = actions.fetch_all(tx.conn()).await?;
    Ok(Log { entries: cursor.fetch(tx, narrow(query, filter)).await?, actions })
}

pub async fn of_workspace(
    tx: &mut GlobalTx,
    filter: &Filter<'_>,
    cursor: Cursor<i64>,
) -> Result<Log> {
    let mut query = QueryBuilder::new(
        "SELECT id, at, ip, action, subject, succeeded,
                (SELECT email FROM users WHERE users.id = actor_id) AS actor,
                (SELECT email FROM users WHERE users.id = user_id) AS account
         FROM account_events WHERE true",
    );
    if let Some(person) = filter.person {
        query.push(" AND user_id = ").push_bind(crate::users::with_email(tx, person).await?);
    }
    let actions = sqlx::query_scalar!(
        r#"WITH RECURSIVE found(action) AS (
               SELECT min(action) FROM account_events
               UNION ALL
               SELECT (SELECT min(action) FROM account_events WHERE action > found.action)
               FROM found WHERE action IS NOT NULL)
           SELECT action AS "action!" FROM found WHERE action IS NOT NULL"#,
    );
    let actions = actions.fetch_all(tx.conn()).await?;
    Ok(Log { entries: cursor.fetch(tx, narrow(query, filter)).await?, actions })
}

fn narrow(mut query: QueryBuilder<Postgres>, filter: &Filter<'_>) -> QueryBuilder<Postgres> {
    if let Some(action) = filter.action {
        query.push(" AND action = ").push_bind(action);
    }
    if let Some(succeeded) = filter.succeeded {
        query.push(" AND succeeded = ").push_bind(succeeded);
    }
    query
}
