//! What ties a tenant to the outside: its GitHub installations and repositories, its provider
//! credentials and its settings. It knows nothing of HTTP routes.

mod central_app;
mod connector;
mod error;
pub mod installations;
pub mod keys;
pub mod repositories;
pub mod settings;
mod setups;
mod terms;

pub use central_app::{CentralApp, SavedApp};
pub use connector::{Connector, ExistingApp, Ownership, Seen};
pub use error::{Error, Result};
pub use setups::{Chosen, Setups};
pub use terms::Terms;
