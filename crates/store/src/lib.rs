//! All SQL: tenant transactions, the queue and the private Postgres.

pub mod calls;
mod db;
pub mod deliveries;
mod error;
pub mod history;
pub mod jobs;
pub mod leases;
mod notifications;
pub mod organizations;
mod private_postgres;
pub mod pulls;
pub mod repositories;
pub mod requests;
pub mod reviews;
mod schema;

pub use db::{Db, GlobalTx, TenantTx};
pub use error::{Error, Result};
pub use notifications::{Heard, Listener, notify};
pub use private_postgres::PrivatePostgres;
pub use schema::migrate;
