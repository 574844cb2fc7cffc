#![allow(clippy::unwrap_used)]

mod commands;
mod settings;
mod verdict;
