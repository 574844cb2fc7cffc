//! A copy of the whole database, as one stream of text.
//!
//! `pg_dump` cannot serve: row security refuses it to an owner who is no superuser, as on a managed
//! Postgres, and it must be as new as the server. So a backup holds only rows, in Postgres's own
//! `COPY` text, and the migrations make the schema again. Any supported Postgres can take it.
//!
//! ```text
//! {"format":1,"made_at":…}     the manifest
//! users                        for each table: its name,
//! 0190…  ada@example.com …     its rows,
//! \.                           and a line that no row can be
//! ```
//!
//! Invariant: a backup is of one instant, and a restore loads all of it or nothing.

mod restore;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use chrono::{DateTime, Utc};
use domain::OrgId;
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

pub use restore::restore;

use crate::catalog::{self, Table};
use crate::db::{connect_once, parse_url};
use crate::schema;

const FORMAT: u32 = 1;
const END_OF_TABLE: &[u8] = b"\\.\n";

/// What has been revoked or used since must not come back. The queue is left out as well: work is
/// rows, and a worker that starts finds them.
const LEFT_OUT: [&str; 4] = ["challenges", "links", "rate_limits", "sessions"];

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    pub made_at: DateTime<Utc>,
    pub organizations: usize,
    /// The ids of the master keys that its secrets are sealed under.
    pub master_keys: BTreeSet<String>,
    /// Each version, with its checksum.
    migrations: Vec<(i64, String)>,
    sequences: BTreeMap<String, i64>,
}

/// Runs beside the service, as the user who migrates.
pub async fn back_up(owner_url: &str, out: &mut impl Write) -> anyhow::Result<Manifest> {
    let mut conn = connect(owner_url).await?;
    schema::check_migrated(&mut conn).await?;
    let mut tx = conn.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
    let tenants: Vec<OrgId> =
        sqlx::query_scalar("SELECT id FROM organizations").fetch_all(&mut *tx).await?;
    let manifest = Manifest::read(&mut tx, tenants.len()).await?;
    writeln!(out, "{}", serde_json::to_string(&manifest)?)?;

    for table in tables(&mut tx).await? {
        writeln!(out, "{}", table.name)?;
        if table.is_seen_by_tenant {
            for tenant in &tenants {
                tx.execute(AssertSqlSafe(format!("SET LOCAL app.org_id = '{tenant}'"))).await?;
                copy_out(&mut tx, &table, out).await?;
            }
        } else {
            copy_out(&mut tx, &table, out).await?;
        }
        out.write_all(END_OF_TABLE)?;
    }
    tx.commit().await?;
    Ok(manifest)
}

impl Manifest {
    async fn read(conn: &mut PgConnection, organizations: usize) -> anyhow::Result<Self> {
        let keys = sqlx::query_scalar("SELECT master_key FROM count_secrets()");
        let sequences = sqlx::query_as(
            "SELECT quote_ident(sequencename), last_value FROM pg_sequences
             WHERE schemaname = 'public' AND last_value IS NOT NULL",
        );
        Ok(Self {
            format: FORMAT,
            made_at: Utc::now(),
            organizations,
            master_keys: keys.fetch_all(&mut *conn).await?.into_iter().collect(),
            sequences: sequences.fetch_all(&mut *conn).await?.into_iter().collect(),
            migrations: applied_migrations(conn).await?,
        })
    }
}

async fn copy_out(
    conn: &mut PgConnection,
    table: &Table,
    out: &mut impl Write,
) -> anyhow::Result<()> {
    let statement = format!("COPY {} ({}) TO STDOUT", table.name, table.columns.join(", "));
    let mut rows = conn.copy_out_raw(&statement).await?;
    while let Some(row) = rows.try_next().await? {
        out.write_all(&row)?;
    }
    Ok(())
}

async fn connect(owner_url: &str) -> anyhow::Result<PgConnection> {
    let mut conn = connect_once(&parse_url(owner_url)?).await?;
    conn.execute(
        "SET search_path = public; SET client_min_messages = warning;
         SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0",
    )
    .await?;
    Ok(conn)
}

async fn tables(conn: &mut PgConnection) -> crate::Result<Vec<Table>> {
    let mut tables = catalog::tables(conn).await?;
    tables.retain(|table| !LEFT_OUT.contains(&&*table.name));
    Ok(tables)
}

async fn applied_migrations(conn: &mut PgConnection) -> sqlx::Result<Vec<(i64, String)>> {
    let query = "SELECT version, encode(checksum, 'hex') FROM _sqlx_migrations ORDER BY version";
    sqlx::query_as(query).fetch_all(conn).await
}
