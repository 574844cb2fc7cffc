//! Every way in which a request ends without its page.
//!
//! An error knows nothing of the visitor, so its response only carries a [`Problem`]. The layer
//! that does know them draws the page.

use axum::Extension;
use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::{IntoResponse, Redirect, Response};
use chrono::TimeDelta;

pub type Result<T, E = WebError> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum WebError {
    /// Something else must be done first, at this path.
    Detour(String),
    /// Also for whatever exists, but is another tenant's.
    NotFound,
    /// The sentence says who may do it.
    Forbidden(String),
    /// The sentence says why, and what to do.
    Refused(String),
    DeadLink,
    TooMany {
        retry_after: TimeDelta,
    },
    /// Logged, and not shown.
    Internal(anyhow::Error),
}

#[derive(Debug, Clone)]
pub(crate) struct Problem {
    pub title: &'static str,
    pub text: String,
}

impl Problem {
    /// Also for the refusals that axum makes by itself.
    pub fn of(status: StatusCode) -> Self {
        let (title, text) = match status {
            StatusCode::NOT_FOUND => {
                ("Page not found", "It does not exist, or you have no access to it.")
            }
            StatusCode::FORBIDDEN => {
                ("Request refused", "It came from another site. Open the page here and try again.")
            }
            StatusCode::PAYLOAD_TOO_LARGE => ("That is too much", "A form can hold at most 1 MiB."),
            StatusCode::GATEWAY_TIMEOUT => (
                "That took too long",
                "If you were saving something, check whether it was saved before you try again.",
            ),
            _ if status.is_client_error() => {
                ("That request makes no sense", "Go back, reload the page and try again.")
            }
            _ => (
                "Something broke on our side",
                "Try again in a moment. If it goes on, tell the service's operator: the cause is in their log.",
            ),
        };
        Self { title, text: text.to_owned() }
    }
}

impl IntoResponse for WebError {
    fn into_response(self) -> Response {
        let explain = |status, title, text| (status, Extension(Problem { title, text }));
        match self {
            Self::Detour(path) => Redirect::to(&path).into_response(),
            Self::NotFound => StatusCode::NOT_FOUND.into_response(),
            Self::Forbidden(text) => {
                explain(StatusCode::FORBIDDEN, "No access", text).into_response()
            }
            Self::Refused(text) => {
                explain(StatusCode::CONFLICT, "That did not work", text).into_response()
            }
            Self::DeadLink => {
                let text =
                    "It has been used, replaced by a newer one, or has run out. Ask for a new one.";
                explain(StatusCode::GONE, "This link no longer works", text.into()).into_response()
            }
            Self::TooMany { retry_after } => {
                let seconds = retry_after.as_seconds_f64().ceil().max(1.0) as u64;
                let text =
                    format!("Try again in {}.", crate::page::count(seconds.div_ceil(60), "minute"));
                let problem = explain(StatusCode::TOO_MANY_REQUESTS, "Too many attempts", text);
                ([(RETRY_AFTER, seconds.to_string())], problem).into_response()
            }
            Self::Internal(error) => {
                tracing::error!(error = format!("{error:#}"), "a request failed");
                StatusCode::INTERNAL_SERVER_ERROR.into_response()
            }
        }
    }
}

impl From<accounts::Error> for WebError {
    fn from(error: accounts::Error) -> Self {
        use accounts::Error;
        match error {
            Error::Invalid { message, .. } | Error::Refused(message) => Self::Refused(message),
            Error::DeadLink => Self::DeadLink,
            Error::Store(error) => error.into(),
            Error::Other(error) => error.into(),
        }
    }
}

impl From<integrations::Error> for WebError {
    fn from(error: integrations::Error) -> Self {
        use integrations::Error;
        match error {
            Error::Invalid { message, .. } | Error::Refused(message) => Self::Refused(message),
            Error::Github(error) => error.into(),
            Error::Store(error) => error.into(),
        }
    }
}

impl From<store::Error> for WebError {
    fn from(error: store::Error) -> Self {
        match error {
            store::Error::TooMany { retry_after } => Self::TooMany { retry_after },
            error => Self::Internal(error.into()),
        }
    }
}

impl From<billing::Error> for WebError {
    fn from(error: billing::Error) -> Self {
        use billing::Error;
        let text = match error {
            Error::Refused(message) => return Self::Refused(message),
            Error::Store(error) => return error.into(),
            Error::Down(_) => "Stripe is not answering. Try again in a few minutes.",
            Error::Rejected(_) => {
                "Stripe refused our request. Tell the service's operator: the cause is in their log."
            }
        };
        tracing::error!(%error, "a call to Stripe failed");
        Self::Refused(text.to_owned())
    }
}

/// Its text names the cause and who can fix it.
impl From<github::Error> for WebError {
    fn from(error: github::Error) -> Self {
        tracing::warn!(%error, "a call to GitHub failed");
        Self::Refused(error.to_string())
    }
}

macro_rules! internal {
    ($($error:ty),*) => {$(
        impl From<$error> for WebError {
            fn from(error: $error) -> Self {
                Self::Internal(error.into())
            }
        }
    )*};
}

internal!(anyhow::Error, tower_sessions::session::Error);
