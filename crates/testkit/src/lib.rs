//! Stand-ins and scenario tests; never shipped.

mod model;

pub use model::{ModelReply, ModelRequest, ScriptedModel};
