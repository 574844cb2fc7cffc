//! The hosted workspace, used through its pages and from GitHub.

mod app;
mod changes;
mod github_sign_in;
mod linking;
mod polling;
mod world;

pub use world::{Hosted, Team};
