//! Makes master keys, and moves the secrets from one to the next.

use anyhow::ensure;
use secrecy::ExposeSecret;
use store::Db;
use store::secrets::{self, Keyring, WebhookSecret};

use crate::database::Database;
use crate::{Config, master_key};

pub fn new_key() -> String {
    Keyring::generate().expose_secret().to_owned()
}

pub fn webhook_key(config: &Config) -> anyhow::Result<String> {
    Ok(master_key::read(config)?.opener::<WebhookSecret>().export().expose_secret().to_owned())
}

pub async fn rewrap(config: &Config) -> anyhow::Result<String> {
    let database = Database::visit(config).await?;
    let said = move_secrets(config, &database.db).await?;
    database.close().await?;
    Ok(said)
}

/// Only with the private Postgres is it certain that every process reads this one file.
pub async fn rotate(config: &Config) -> anyhow::Result<String> {
    ensure!(
        config.database.url.is_none() && config.workspace.master_key.is_none(),
        "other processes may hold their own copy of this master key, so rotate it in steps: \
         add the key that `admin new-key` prints at the end of every copy, then move it to the \
         front of every copy, then run `admin rewrap`"
    );
    let database = Database::visit(config).await?;
    master_key::open(config, &database.db).await?;
    let file = master_key::add_new(config)?;
    let said = move_secrets(config, &database.db).await?;
    database.close().await?;
    Ok(format!(
        "The new key is the first line of {}. Back that file up again.\n{said}",
        file.display()
    ))
}

async fn move_secrets(config: &Config, db: &Db) -> anyhow::Result<String> {
    let keyring = master_key::open(config, db).await?;
    let (moved, current) = (secrets::rewrap(db, &keyring).await?, keyring.current_id());
    let counts = secrets::count_by_key(db).await?;
    let mut lines = vec![format!("Moved {moved} to key {current}.")];
    for (place, id) in (1..).zip(keyring.ids()) {
        let held = counts.get(&id).copied().unwrap_or(0);
        let advice = match held {
            _ if id == current => "",
            0 => " Take it off the list, and keep it for as long as any backup from before now.",
            _ => " A process still writes with it: put the new key first there, and rewrap again.",
        };
        lines.push(format!("Key {id}, number {place} in the list, holds {held}.{advice}"));
    }
    Ok(lines.join("\n"))
}
