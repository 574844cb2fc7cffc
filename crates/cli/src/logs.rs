//! JSON logs on standard error, one object a line, filtered by `RUST_LOG`.

use tracing_subscriber::EnvFilter;
use tracing_subscriber::prelude::*;

/// These say much of no interest at each start, unless asked for by name.
const CHATTY: &str = "sqlx::postgres::notice=warn,graphile_worker_migrations=warn";
/// These libraries log request bodies, which hold keys and customers' code.
const SILENCED: [&str; 3] = ["genai=off", "octocrab=off", "rmcp=off"];

pub fn start(default_filter: &str) {
    let wanted = std::env::var(EnvFilter::DEFAULT_ENV).unwrap_or_else(|_| default_filter.into());
    // Flattened, so that `org`, `repo` and `pull` are top-level keys on every line of a review.
    let json = json_subscriber::layer()
        .with_writer(std::io::stderr)
        .flatten_event(true)
        .with_current_span(false)
        .with_span_list(false)
        .flatten_span_list_on_top_level(true);
    tracing_subscriber::registry().with(log_filter(&wanted)).with(json).init();
}

/// What is wanted, less what must never be logged.
pub fn log_filter(wanted: &str) -> EnvFilter {
    EnvFilter::new(format!("{CHATTY},{wanted},{}", SILENCED.join(",")))
}
