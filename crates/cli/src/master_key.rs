//! Finds the keys that the hosted workspace's secrets are sealed under.
//!
//! Invariant: a key is made only for a database that holds no secret. Starting with a key that
//! cannot open what is stored would look like success, and split the secrets over two keys.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use secrecy::ExposeSecret;
use store::Db;
use store::secrets::{self, Keyring, Opener, WebhookSecret};

use crate::Config;
use crate::config::Secret;

/// The configured keys, or else those in the work folder.
pub fn read(config: &Config) -> anyhow::Result<Keyring> {
    let secret = match &config.workspace.master_key {
        Some(secret) => secret.clone(),
        None => Secret::File(own_file(config)?),
    };
    let keyring = secret.read().and_then(|text| Ok(text.expose_secret().parse()?));
    keyring.context("there is no usable master key; set `master_key_env` or `master_key_file`")
}

/// As [`read`], for a server: it also refuses keys that cannot open what `db` holds.
pub async fn open(config: &Config, db: &Db) -> anyhow::Result<Keyring> {
    let keyring = read(config)?;
    let unknown = secrets::count_by_key(db).await?.into_keys().find(|id| !keyring.holds(id));
    match unknown {
        Some(id) => {
            anyhow::bail!("the database has secrets sealed by master key {id}, which is not given")
        }
        None => Ok(keyring),
    }
}

/// Makes the work folder's key on the very first start.
pub async fn make_if_new(config: &Config, db: &Db) -> anyhow::Result<()> {
    let path = own_file(config)?;
    if config.workspace.master_key.is_some() || path.exists() {
        return Ok(());
    }
    ensure!(
        secrets::count_by_key(db).await?.is_empty(),
        "{} is missing, and the database's secrets cannot be opened without it; put it back",
        path.display()
    );
    write_new(&path).with_context(|| format!("cannot write {}", path.display()))
}

/// All that ingest needs. Given that alone, it can open no other secret.
pub fn for_webhooks(config: &Config) -> anyhow::Result<Opener<WebhookSecret>> {
    let Some(secret) = &config.workspace.webhook_key else {
        anyhow::bail!(
            "ingest needs `webhook_key_env` or `webhook_key_file` under [workspace]; \
             `plumbline admin webhook-key` prints that key"
        );
    };
    let opener = secret.read().and_then(|text| Ok(text.expose_secret().parse()?));
    opener.context("there is no usable webhook key")
}

fn own_file(config: &Config) -> anyhow::Result<PathBuf> {
    Ok(config.work_dir()?.join("master.key"))
}

/// It is on the disk before anything is sealed with it.
fn write_new(path: &Path) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    writeln!(file, "{}", Keyring::generate().expose_secret())?;
    file.sync_all()?;
    File::open(folder)?.sync_all()
}
