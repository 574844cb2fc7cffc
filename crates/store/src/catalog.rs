//! Our tables, as Postgres lists them. What must cover every table reads this, and so covers the
//! next one too.
//!
//! Every name here is quoted by Postgres, and is safe to put in a statement.

use sqlx::PgConnection;

use crate::Result;

#[derive(sqlx::FromRow)]
pub(crate) struct Table {
    pub name: String,
    /// Each row is one tenant's.
    pub is_walled_off: bool,
    /// The wall binds this connection, so it sees one tenant at a time.
    pub is_seen_by_tenant: bool,
    /// Generated ones are left out.
    pub columns: Vec<String>,
    pub binary_columns: Vec<String>,
    pub key_columns: Vec<String>,
    pub key_types: Vec<String>,
}

/// By name.
pub(crate) async fn tables(conn: &mut PgConnection) -> Result<Vec<Table>> {
    let query = sqlx::query_as(
        "WITH columns AS (
             SELECT attrelid AS owner, attnum, quote_ident(attname) AS name, attgenerated,
                    format_type(atttypid, atttypmod) AS type, array_position(conkey, attnum) AS in_key
             FROM pg_attribute LEFT JOIN pg_constraint ON conrelid = attrelid AND contype = 'p'
             WHERE attnum > 0 AND NOT attisdropped)
         SELECT quote_ident(relname) AS name, relforcerowsecurity AS is_walled_off,
                relforcerowsecurity AND row_security_active(t.oid) AS is_seen_by_tenant,
                array_agg(name ORDER BY attnum) FILTER (WHERE attgenerated = '') AS columns,
                coalesce(array_agg(name) FILTER (WHERE type LIKE 'bytea%'), '{}') AS binary_columns,
                coalesce(array_agg(name ORDER BY in_key) FILTER (WHERE in_key > 0), '{}') AS key_columns,
                coalesce(array_agg(type ORDER BY in_key) FILTER (WHERE in_key > 0), '{}') AS key_types
         FROM pg_class t JOIN columns ON owner = t.oid
         WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND relname <> '_sqlx_migrations'
         GROUP BY t.oid, relname, relforcerowsecurity ORDER BY relname",
    );
    Ok(query.fetch_all(conn).await?)
}
