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
         with CREATEROLE (and the admin option on plumbline_service, if that role exists): {0}"
    )]
    MayNotMigrate(sqlx::Error),
    #[error("cannot migrate the database: {0:#}")]
    Migration(anyhow::Error),
    #[error("the database lacks migrations that this release needs; migrate it as its owner first")]
    NotMigrated,
    #[error(
        "the database user may not act as the service role; \
         the database's administrator can run: GRANT plumbline_service TO the user"
    )]
    NotAService,
    #[error(
        "the role plumbline_service {0}, so the database would not keep tenants apart; \
         the database's administrator must take that away"
    )]
    UnsafeRole(&'static str),
    #[error("cannot run the private Postgres: {0:#}")]
    PrivatePostgres(anyhow::Error),
    #[error(transparent)]
    Query(#[from] sqlx::Error),
    #[error(transparent)]
    Queue(#[from] graphile_worker::errors::GraphileWorkerError),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

/// Whether Postgres refused for lack of a right.
pub(crate) fn is_denied(error: &sqlx::Error) -> bool {
    const INSUFFICIENT_PRIVILEGE: &str = "42501";
    let code = error.as_database_error().and_then(|error| error.code());
    code.is_some_and(|code| code == INSUFFICIENT_PRIVILEGE)
}
