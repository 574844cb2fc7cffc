//! Everything that we say on a pull request.

mod finding;
pub(crate) mod marker;
mod review;
mod summary;
pub(crate) mod untrusted;

pub(crate) use review::Placement;
pub(crate) use summary::Summary;
