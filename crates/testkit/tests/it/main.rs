#![allow(clippy::unwrap_used)]

mod floors;
mod real_clis;
mod scenarios;
mod world;
