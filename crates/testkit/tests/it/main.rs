#![allow(clippy::unwrap_used)]

mod floors;
mod hosted;
mod real_clis;
mod scenarios;
mod world;
