//! Brings a database up to date: our migrations, then the queue's.
//!
//! Replicas start together, so one lock covers all the steps, and each can be repeated.

use graphile_worker::{Schema, WorkerUtils};
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::PgPoolOptions;
use sqlx::{Connection, Executor, PgConnection};

use crate::db::{connect_once, parse_url};
use crate::error::is_denied;
use crate::{Error, Result};

/// Migrates as the URL's user: a superuser, or the database's owner with `CREATEROLE`.
pub async fn migrate(owner_url: &str) -> Result<()> {
    let options = parse_url(owner_url)?;
    let mut conn = connect_once(&options).await?;
    // The lock ends with the connection.
    conn.execute(
        "SET search_path = public; SET client_min_messages = warning;
         SELECT pg_advisory_lock(hashtextextended('plumbline migrations', 0))",
    )
    .await?;

    migrator().run_direct(None, &mut conn, false).await.map_err(explain)?;

    let pool = PgPoolOptions::new().max_connections(1).connect_lazy_with(options);
    let migrated = WorkerUtils::new(&pool, Schema::default()).migrate().await;
    pool.close().await;
    migrated.map_err(|error| Error::Migration(error.into()))?;

    conn.execute(include_str!("service_grants.sql")).await?;
    Ok(conn.close().await?)
}

/// Fails unless every migration of this release has been applied.
pub(crate) async fn check_migrated(conn: &mut PgConnection) -> Result<()> {
    let query = sqlx::query_scalar("SELECT version FROM _sqlx_migrations WHERE success");
    let applied: Vec<i64> = query.fetch_all(conn).await.map_err(|error| match error {
        // The table is missing, or not yet granted to this role.
        sqlx::Error::Database(_) => Error::NotMigrated,
        error => error.into(),
    })?;
    let is_current = migrator().iter().all(|migration| applied.contains(&migration.version));
    is_current.then_some(()).ok_or(Error::NotMigrated)
}

fn migrator() -> Migrator {
    let mut migrator = sqlx::migrate!("../../migrations");
    // During an upgrade, the previous release restarts on a schema that is newer than itself.
    migrator.set_ignore_missing(true).set_locking(false);
    migrator
}

fn explain(error: MigrateError) -> Error {
    match error {
        MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _)
            if is_denied(&cause) =>
        {
            Error::MayNotMigrate(cause)
        }
        error => Error::Migration(anyhow::anyhow!("{error}")),
    }
}
