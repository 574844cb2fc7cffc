//! Finds Postgres's programs: installed ones first, else a download.
//!
//! Data can be opened only by the major version that made it. The download has never been run
//! against the real host.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Context;
use postgresql_embedded::{PostgreSQL, Settings, VersionReq};

use super::Account;

const OLDEST_SUPPORTED: u32 = 15;
const DOWNLOAD_MAJOR: u32 = 18;
const DOWNLOAD_VERSION: &str = "18.2.0";
/// Debian, Red Hat and Homebrew keep each version in a folder of its own under these.
const INSTALL_ROOTS: [&str; 4] =
    ["/usr/lib/postgresql", "/usr", "/opt/homebrew/opt", "/usr/local/opt"];

/// The folder with `postgres` and `initdb`, of the data's major version if there is data.
pub(super) async fn find(
    data_version: Option<u32>,
    account: Account,
    dir: &Path,
) -> anyhow::Result<PathBuf> {
    let suits = |major| data_version.map_or(major >= OLDEST_SUPPORTED, |wanted| major == wanted);
    for folder in installed().await {
        if major_version(&folder, account).await.is_some_and(suits) {
            return Ok(folder);
        }
    }
    let advice = match data_version {
        Some(major) => format!(
            "the data in {} needs Postgres {major}; install it with \
             `apt install postgresql-{major}` or `brew install postgresql@{major}`",
            dir.display()
        ),
        None => format!(
            "Postgres {OLDEST_SUPPORTED} or later is not installed; set a database URL, or install \
             it with `apt install postgresql` or `brew install postgresql@{DOWNLOAD_MAJOR}`"
        ),
    };
    anyhow::ensure!(suits(DOWNLOAD_MAJOR), advice);
    download(account, dir).await.context("the download failed").context(advice)
}

async fn installed() -> Vec<PathBuf> {
    let mut folders = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    for root in INSTALL_ROOTS {
        let entries = fs::read_dir(root).into_iter().flatten().flatten();
        let mut versions = Vec::from_iter(entries.map(|entry| entry.path().join("bin")));
        versions.sort();
        folders.extend(versions.into_iter().rev());
    }
    if let Ok(output) = tokio::process::Command::new("pg_config").arg("--bindir").output().await {
        folders.push(String::from_utf8_lossy(&output.stdout).trim().into());
    }
    folders.retain(|folder| folder.is_absolute() && folder.join("initdb").is_file());
    folders
}

/// Asks as the account, which also shows that it can run these programs.
async fn major_version(folder: &Path, account: Account) -> Option<u32> {
    let output = account.command(folder.join("postgres")).arg("--version").output().await.ok()?;
    // "postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)"
    let text = String::from_utf8_lossy(&output.stdout);
    text.split(|c: char| !c.is_ascii_digit()).find_map(|number| number.parse().ok())
}

async fn download(account: Account, dir: &Path) -> anyhow::Result<PathBuf> {
    // Postgres looks its own files up by their real path, so the account must be able to walk it.
    let root = match account {
        Account::Ours => dir.join("programs"),
        Account::Borrowed { .. } => PathBuf::from("/var/cache/plumbline/postgres"),
    };
    let installation = root.join(DOWNLOAD_VERSION);
    if !installation.exists() {
        tracing::info!("downloading Postgres {DOWNLOAD_VERSION}");
        // The library also runs initdb, which fails as root, unless it sees data already.
        let decoy = dir.join("download");
        fs::create_dir_all(&decoy)?;
        fs::write(decoy.join("postgresql.conf"), "")?;
        let settings = Settings {
            version: VersionReq::parse(&format!("={DOWNLOAD_VERSION}"))?,
            installation_dir: installation.clone(),
            data_dir: decoy,
            temporary: true,
            ..Settings::default()
        };
        PostgreSQL::new(settings).setup().await?;
    }
    let folder = installation.join("bin");
    major_version(&folder, account).await.context("the programs do not run on this system")?;
    Ok(folder)
}
