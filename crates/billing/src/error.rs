//! Why billing could not do something.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// For the person who asked.
    #[error("{0}")]
    Refused(String),
    /// This and the next are for the operator.
    #[error("Stripe is not answering: {0}")]
    Down(String),
    #[error("Stripe refused the request: {0}")]
    Rejected(String),
    #[error(transparent)]
    Store(#[from] store::Error),
}
