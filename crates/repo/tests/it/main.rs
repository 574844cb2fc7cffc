//! The crate as its callers see it, over real git.

mod local;
