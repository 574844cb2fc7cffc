//! Why something was not done. All but the last are for the person who asked to read.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// One input is wrong. `field` is its name in the form.
    #[error("{message}")]
    Invalid { field: &'static str, message: String },
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Github(#[from] github::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl Error {
    pub(crate) fn invalid(field: &'static str, message: impl Into<String>) -> Self {
        Self::Invalid { field, message: message.into() }
    }

    pub(crate) fn refused(message: impl Into<String>) -> Self {
        Self::Refused(message.into())
    }
}
