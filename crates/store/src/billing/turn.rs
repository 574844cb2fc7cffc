//! One organization's dealings with Stripe take turns, across processes.
//!
//! A turn lasts over network calls, so it is no transaction and takes nothing from the pool. It is
//! an advisory lock on a connection of its own, which a crash releases too.

use domain::OrgId;
use sqlx::{Executor, PgConnection};

use crate::db::connect_once;
use crate::{Db, Result};

/// Dropping it ends the turn.
pub struct Turn {
    _connection: PgConnection,
}

impl Turn {
    pub async fn take(db: &Db, org: OrgId) -> Result<Self> {
        let mut connection = connect_once(&db.pool.connect_options()).await?;
        connection.execute("SET lock_timeout = '30s'").await?;
        sqlx::query("SELECT pg_advisory_lock(hashtextextended($1, 0))")
            .bind(format!("billing {org}"))
            .execute(&mut connection)
            .await?;
        Ok(Self { _connection: connection })
    }
}
