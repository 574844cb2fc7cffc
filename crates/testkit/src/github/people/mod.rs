//! The side that a test acts on and reads: what people do in GitHub's web pages and with git.

mod account;
mod background;
mod installation;
mod merging;
mod new_pull;
mod pull;
mod repo;
mod workflow;

pub use self::installation::FakeInstallation;
pub use self::new_pull::NewPull;
pub use self::pull::{FakePull, Thread};
pub use self::repo::FakeRepo;
