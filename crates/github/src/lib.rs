//! GitHub's API and webhooks, as a GitHub App sees them.
//!
//! [`Github`] is the process's connection, [`App`] holds one App's key, and [`Repo`] acts on one
//! repository with a token that is good for nothing else. Replies are read into small types of our
//! own, so a field that we do not use can never break a call.

mod app;
mod call;
mod error;
mod pace;
mod pages;
mod repo;
mod text;
mod token;
mod transport;
mod user;
pub mod webhook;

pub use app::{App, Installation};
pub use domain::CommentRef;
pub use error::{Error, Result};
pub use repo::{
    CHECK_NAME, Check, CheckRun, Comment, Comparison, NewComment, NewCommentEvent, NewReview,
    PullRequest, Repo,
};
pub use transport::{Config, Github};
pub use user::User;
