//! Why a request about an account was not carried out. The first three are for its sender to read.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// One input is wrong. `field` is its name in the form.
    #[error("{message}")]
    Invalid { field: &'static str, message: String },
    #[error("{0}")]
    Refused(String),
    #[error("the link has been used, has been replaced or has run out")]
    DeadLink,
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Other(#[from] anyhow::Error),
}

impl Error {
    pub fn invalid(field: &'static str, message: impl Into<String>) -> Self {
        Self::Invalid { field, message: message.into() }
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::Refused(message.into())
    }

    /// Gives `instead` for a value that is someone else's already.
    pub(crate) fn if_taken(instead: Self) -> impl FnOnce(store::Error) -> Self {
        |error| if matches!(error, store::Error::Taken) { instead } else { error.into() }
    }
}
