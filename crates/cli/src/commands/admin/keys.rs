//! Makes master keys, and moves the secrets from one to the next.

use secrecy::ExposeSecret;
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
    let keyring = master_key::open(config, &database.db).await?;
    let mut lines = vec![format!(
        "Moved {} to key {}.",
        secrets::rewrap(&database.db, &keyring).await?,
        keyring.current_id()
    )];
    let counts = secrets::count_by_key(&database.db).await?;
    lines.extend(counts.iter().map(|(id, count)| format!("Key {id} holds {count}.")));
    database.close().await?;
    Ok(lines.join("\n"))
}
