//! All SQL: tenant transactions, the queue and the private Postgres.

mod db;
mod error;
pub mod jobs;
mod notifications;
pub mod organizations;
mod private_postgres;
mod schema;

pub use db::{Db, GlobalTx, TenantTx};
pub use error::{Error, Result};
pub use notifications::{Heard, Listener, notify};
pub use private_postgres::PrivatePostgres;
pub use schema::migrate;
