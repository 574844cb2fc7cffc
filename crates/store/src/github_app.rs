//! The workspace's one GitHub App, short of its secrets.

use domain::AppId;

use crate::{GlobalTx, Result};

/// The id under which each of the App's secrets is sealed.
pub const SECRET_ID: &str = "central";

#[derive(Debug, Clone)]
pub struct GithubApp {
    pub id: AppId,
    pub slug: String,
    pub client_id: String,
    pub owner: Option<String>,
    pub permissions: Vec<String>,
    /// Without one, the poll is the only source of news.
    pub has_webhook: bool,
}

/// The App, and a number that changes whenever it is saved.
pub async fn get(tx: &mut GlobalTx) -> Result<Option<(GithubApp, i32)>> {
    let row = sqlx::query!(
        "SELECT id, slug, client_id, owner, permissions, has_webhook, revision FROM github_app"
    );
    Ok(row.fetch_optional(tx.conn()).await?.map(|row| {
        let app = GithubApp {
            id: row.id.into(),
            slug: row.slug,
            client_id: row.client_id,
            owner: row.owner,
            permissions: row.permissions,
            has_webhook: row.has_webhook,
        };
        (app, row.revision)
    }))
}

pub async fn put(tx: &mut GlobalTx, app: &GithubApp) -> Result<()> {
    sqlx::query!(
        "INSERT INTO github_app (id, slug, client_id, owner, permissions, has_webhook)
         VALUES ($1, $2, $3, $4, $5, $6)
         ON CONFLICT (only_row) DO UPDATE
         SET id = $1, slug = $2, client_id = $3, owner = $4, permissions = $5, has_webhook = $6,
             revision = github_app.revision + 1",
        app.id.0,
        app.slug,
        app.client_id,
        app.owner,
        &app.permissions,
        app.has_webhook,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}
