//! What can go wrong in the database, so that no other crate has to name the driver.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the database URL is not valid; it should look like postgres://USER:PASSWORD@HOST/NAME"
    )]
    Url,
    #[error("cannot connect to the database; check its URL and that Postgres is running: {0}")]
    Connect(sqlx::Error),
    #[error(
        "the database user may not set up the schema; use a superuser, or the database's owner \
         with CREATEROLE (and the admin option on the plumbline_ roles, if they exist): {0}"
    )]
    MayNotMigrate(sqlx::Error),
    #[error("cannot migrate the database: {0:#}")]
    Migration(anyhow::Error),
    #[error("the database lacks migrations that this release needs; migrate it as its owner first")]
    NotMigrated,
    #[error(
        "the database has been migrated past what this release can use; run a release that has \
         migration {0}, or restore a backup from before the upgrade"
    )]
    SchemaTooNew(i64),
    #[error("migration {0} in the database is not this release's; run the release that applied it")]
    OtherMigration(i64),
    #[error(
        "the database user may not act as {0}; \
         the database's administrator can run: GRANT {0} TO the user"
    )]
    NotAService(&'static str),
    #[error(
        "the role {0} {1}, so the database would not keep tenants apart; \
         the database's administrator must take that away"
    )]
    UnsafeRole(&'static str, &'static str),
    #[error("cannot run the private Postgres: {0:#}")]
    PrivatePostgres(anyhow::Error),
    #[error("a secret is sealed under master key {0}, which is not listed; list that key again")]
    UnknownKey(String),
    #[error("the sealed {purpose} of {id} does not open: its row was changed or moved")]
    DamagedSecret { purpose: String, id: String },
    #[error("that is someone else's already")]
    Taken,
    #[error("an organization must keep an owner")]
    LastOwner,
    #[error("too many attempts")]
    TooMany { retry_after: chrono::TimeDelta },
    #[error(transparent)]
    Query(#[from] sqlx::Error),
    #[error(transparent)]
    Queue(#[from] graphile_worker::errors::GraphileWorkerError),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

/// Whether Postgres refused for lack of a right.
pub(crate) fn is_denied(error: &sqlx::Error) -> bool {
    has_code(error, "42501")
}

pub(crate) fn is_lock_timeout(error: &sqlx::Error) -> bool {
    has_code(error, "55P03")
}

fn has_code(error: &sqlx::Error, code: &str) -> bool {
    error.as_database_error().and_then(|error| error.code()).is_some_and(|found| found == code)
}

/// For a query whose only unique value comes from a person.
pub(crate) fn taken(error: sqlx::Error) -> Error {
    match error.as_database_error() {
        Some(cause) if cause.is_unique_violation() => Error::Taken,
        _ => error.into(),
    }
}

/// For a query that may take an owner away from an organization.
pub(crate) fn last_owner(error: sqlx::Error) -> Error {
    match error.as_database_error().and_then(|cause| cause.constraint()) {
        Some("keep_an_owner") => Error::LastOwner,
        _ => error.into(),
    }
}
