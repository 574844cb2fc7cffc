//! Lists, edits and deletes the rules that an organization's repositories have been taught.

use anyhow::Context;
use chrono::Utc;
use domain::{Rule, RuleId};
use store::audit::Actor;
use store::paging::Cursor;
use store::rules::{self, Learned};
use store::{TenantTx, organizations};

use crate::database::Database;
use crate::{Config, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    /// The organization, as the config file or the console's address names it
    org: String,
    /// With none, the rules are listed, newest first
    #[command(subcommand)]
    change: Option<Change>,
}

#[derive(clap::Subcommand)]
enum Change {
    /// Change a rule's words or paths
    #[command(group(clap::ArgGroup::new("what").required(true).multiple(true)))]
    Edit {
        id: RuleId,
        #[arg(long, group = "what")]
        text: Option<String>,
        /// Replaces its paths. Repeat it for more, or give '' for all files
        #[arg(long, group = "what", value_name = "GLOB")]
        path: Option<Vec<String>>,
    },
    /// Delete a rule
    Delete { id: RuleId },
}

pub async fn run(config: &Config, Arguments { org, change }: Arguments) -> anyhow::Result<String> {
    let database = Database::visit(config).await?;
    let id = organizations::with_slug(&database.db, &org).await?;
    let mut tx =
        database.db.tenant(id.with_context(|| format!("there is no organization {org}"))?).await?;
    let actor = Actor::service(Utc::now());
    let said = match change {
        None => list(&mut tx).await?,
        Some(Change::Edit { id, text, path }) => {
            let before = find(&mut tx, id).await?;
            let paths = path.as_ref().unwrap_or(&before.paths).iter().map(String::as_str);
            let rule = Rule::new(text.as_ref().unwrap_or(&before.text), paths)?;
            rules::edit(&mut tx, &actor, &before, &rule).await?;
            entry(&find(&mut tx, id).await?)
        }
        Some(Change::Delete { id }) => {
            let rule = find(&mut tx, id).await?;
            rules::delete(&mut tx, &actor, &rule).await?;
            format!("Deleted: {}", terminal::plain(&rule.text))
        }
    };
    tx.commit().await?;
    database.close().await?;
    Ok(said)
}

async fn list(tx: &mut TenantTx) -> store::Result<String> {
    let (mut entries, mut cursor) = (Vec::new(), Some(Cursor::default()));
    while let Some(page) = cursor {
        let page = rules::list(tx, None, page).await?;
        entries.extend(page.rows.iter().map(entry));
        cursor = page.older.map(|id| Cursor { before: Some(id), after: None });
    }
    let none =
        "No rules. Someone with write access teaches one by commenting `/review learn RULE`.";
    Ok(if entries.is_empty() { none.to_owned() } else { entries.join("\n\n") })
}

async fn find(tx: &mut TenantTx, id: RuleId) -> anyhow::Result<Learned> {
    rules::find(tx, id).await?.with_context(|| format!("this organization has no rule {id}"))
}

fn entry(rule: &Learned) -> String {
    let Learned { id, repository, text, paths, author, source, taught_at, .. } = rule;
    let paths = if paths.is_empty() { "all files".to_owned() } else { paths.join(" ") };
    let lines = [
        format!("{id}  {repository}  {paths}"),
        text.clone(),
        format!("Taught by {author} on {}: {source}", taught_at.date_naive()),
    ];
    lines.map(|line| terminal::plain(&line)).join("\n  ")
}
