#![allow(clippy::unwrap_used)]

mod backups;
mod catalog;
mod fairness;
mod grants;
mod jobs;
mod private_postgres;
mod roles;
mod secrets;
mod tenants;
mod upgrades;

/// Turns a hang into a failure.
async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(std::time::Duration::from_secs(60), future).await.expect("it hung")
}
