//! All SQL: tenant transactions, the queue, sealed secrets and the private Postgres.

pub mod audit;
pub mod calls;
pub mod challenges;
mod db;
pub mod deliveries;
mod error;
pub mod factors;
pub mod github_app;
pub mod handoffs;
pub mod history;
pub mod installations;
pub mod jobs;
pub mod layers;
pub mod leases;
pub mod links;
pub mod memberships;
mod notifications;
pub mod organizations;
mod private_postgres;
pub mod provider_keys;
pub mod pulls;
pub mod rate_limits;
pub mod repositories;
pub mod requests;
pub mod reviews;
mod schema;
pub mod secrets;
pub mod sessions;
pub mod users;
pub mod workspace;

pub use db::{Db, GlobalTx, TenantTx};
pub use error::{Error, Result};
pub use notifications::{Heard, Listener, notify};
pub use private_postgres::PrivatePostgres;
pub use schema::migrate;
