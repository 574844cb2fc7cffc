//! Stand-ins and scenario tests; never shipped.

mod database;
mod github;
mod model;

pub use self::github::*;
pub use database::TestDatabase;
pub use model::{ModelReply, ModelRequest, ScriptedModel};

pub mod git;
