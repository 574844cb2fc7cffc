//! Lets people in when the console cannot.

use domain::Clock;

use crate::database::Database;
use crate::{Clients, Config, Patience, Workspace, master_key};

pub async fn operator_link(config: &Config) -> anyhow::Result<String> {
    let database = Database::visit(config).await?;
    let (keyring, clients) =
        (master_key::read(config)?, Clients::new(config, Patience::default())?);
    let console = Workspace::console(config, &database.db, &keyring, &clients, Clock::default())?;
    let link = console.accounts.operator_link().await?;
    database.close().await?;
    Ok(link.into())
}
