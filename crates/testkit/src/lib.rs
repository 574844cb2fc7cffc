//! Stand-ins and scenario tests; never shipped.

mod config;
mod database;
mod github;
mod model;
mod providers;

pub use self::github::*;
pub use config::{ACME_SECRET, write_config};
pub use database::TestDatabase;
pub use model::{ModelReply, ModelRequest, ScriptedModel};
pub use providers::{Incident, StrictProvider};

pub mod git;
