//! Brings a database up to date: our migrations, then the queue's.
//!
//! Replicas start together, so one lock covers all the steps, and each can be repeated.
//! The previous release serves meanwhile, and its queries line up behind a migration that waits
//! for a table. So a migration waits only briefly, and then tries again.

use std::collections::HashMap;
use std::time::Duration;

use graphile_worker::{Schema, WorkerUtils};
use secrecy::{ExposeSecret, SecretString};
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::PgPoolOptions;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

use crate::db::{connect_once, parse_url};
use crate::error::{is_denied, is_lock_timeout};
use crate::{DbRole, Error, Result};

const TRIES_FOR_A_LOCK: u32 = 60;
const BETWEEN_TRIES: Duration = Duration::from_secs(1);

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

    apply(&mut conn).await.map_err(explain)?;

    let pool = PgPoolOptions::new().max_connections(1).connect_lazy_with(options);
    let migrated = WorkerUtils::new(&pool, Schema::default()).migrate().await;
    pool.close().await;
    migrated.map_err(|error| Error::Migration(error.into()))?;

    conn.execute(include_str!("jobs/by_tenant.sql")).await?;
    conn.execute(include_str!("service_grants.sql")).await?;
    Ok(conn.close().await?)
}

async fn apply(conn: &mut PgConnection) -> Result<(), MigrateError> {
    conn.execute("SET lock_timeout = '1s'").await?;
    let mut tries = 1;
    loop {
        match migrator().run_direct(None, conn, false).await {
            Err(MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _))
                if is_lock_timeout(&cause) && tries < TRIES_FOR_A_LOCK => {}
            ended => return ended,
        }
        // This sends the rollback, which frees the locks that it did get.
        conn.ping().await?;
        tries += 1;
        tokio::time::sleep(BETWEEN_TRIES).await;
    }
}

/// Lets a part of the service log in as its own role, which may become no other.
pub async fn allow_login(owner_url: &str, role: DbRole, password: &SecretString) -> Result<()> {
    let mut conn = connect_once(&parse_url(owner_url)?).await?;
    let quote = sqlx::query_scalar("SELECT format('ALTER ROLE %I LOGIN PASSWORD %L', $1, $2)");
    let quote = quote.bind(role.name()).bind(password.expose_secret());
    let statement: String = quote.fetch_one(&mut conn).await?;
    conn.execute(AssertSqlSafe(statement)).await.map_err(Error::MayNotMigrate)?;
    Ok(conn.close().await?)
}

/// Fails unless the schema has every migration of this release, and still suits it.
pub(crate) async fn check_migrated(conn: &mut PgConnection) -> Result<()> {
    let query = sqlx::query_as("SELECT version, checksum FROM _sqlx_migrations WHERE success");
    let applied = query.fetch_all(&mut *conn).await.map_err(|error| match error {
        // The table is missing, or not yet granted to this role.
        sqlx::Error::Database(_) => Error::NotMigrated,
        error => error.into(),
    })?;
    let (applied, ours) = (HashMap::<i64, Vec<u8>>::from_iter(applied), migrator());
    for migration in ours.iter() {
        if *applied.get(&migration.version).ok_or(Error::NotMigrated)? != *migration.checksum {
            return Err(Error::OtherMigration(migration.version));
        }
    }
    let required = sqlx::query_scalar("SELECT required_migration()").fetch_one(conn).await?;
    ours.version_exists(required).then_some(()).ok_or(Error::SchemaTooNew(required))
}

pub(crate) fn migrator() -> Migrator {
    let mut migrator = sqlx::migrate!("../../migrations");
    // During an upgrade, the previous release restarts on a schema that is newer than itself.
    migrator.set_ignore_missing(true).set_locking(false);
    migrator
}

pub(crate) fn explain(error: MigrateError) -> Error {
    match error {
        MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _)
            if is_denied(&cause) =>
        {
            Error::MayNotMigrate(cause)
        }
        error => Error::Migration(anyhow::anyhow!("{error}")),
    }
}
