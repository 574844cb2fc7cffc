//! Stand-ins and scenario tests; never shipped.

mod database;
mod model;

pub use database::TestDatabase;
pub use model::{ModelReply, ModelRequest, ScriptedModel};

pub mod git;
