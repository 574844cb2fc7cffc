//! Lets people in when the console cannot.

use accounts::{Accounts, Email};
use domain::Clock;
use store::Db;
use store::secrets::Keyring;

use crate::database::Database;
use crate::{Config, master_key, terminal};

pub async fn operator_link(config: &Config) -> anyhow::Result<String> {
    let database = Database::visit(config).await?;
    let link = accounts(config, &database.db, &master_key::read(config)?).operator_link().await?;
    database.close().await?;
    Ok(link.into())
}

pub async fn reset_factors(config: &Config, email: &str) -> anyhow::Result<String> {
    let email: Email = email.parse()?;
    let database = Database::visit(config).await?;
    let keyring = master_key::open(config, &database.db).await?;
    let before = accounts(config, &database.db, &keyring).reset_factors(&email).await?;
    database.close().await?;
    let email = terminal::plain(&before.email);
    if !before.has_second_factor() {
        return Ok(format!("{email} has no second factor, so nothing has changed."));
    }
    let way_in = match (before.has_password, before.github_id) {
        (true, _) => "They can sign in with their password alone",
        (_, Some(_)) => "They can sign in with GitHub alone",
        _ => "They have no password, and can set one by asking for a reset on the sign-in page",
    };
    Ok(format!(
        "Removed every second factor of {email}, ended their sessions, and mailed them.\n{way_in}."
    ))
}

fn accounts(config: &Config, db: &Db, keyring: &Keyring) -> Accounts {
    let sessions = config.workspace.sessions;
    Accounts::new(db.clone(), keyring, config.public_url(), sessions, Clock::default())
}
