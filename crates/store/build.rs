//! Keeps `sqlx::query!` on the committed data in `.sqlx`, whatever `DATABASE_URL` says.
//!
//! Cargo's own config file cannot do this, as `cargo install --git` does not read it.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=../../migrations");
    println!("cargo::rerun-if-changed=.sqlx");
    println!("cargo::rerun-if-env-changed=PLUMBLINE_DESCRIBE_QUERIES");

    // Only `just sql` sets this, beside the URL of its throwaway database.
    let offline = env::var_os("PLUMBLINE_DESCRIBE_QUERIES").is_none();
    println!("cargo::rustc-env=SQLX_OFFLINE={offline}");
}
