#![allow(clippy::unwrap_used)]

mod settings;
mod verdict;
