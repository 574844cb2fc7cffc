//! One task, from the first prompt to a report.

use domain::Failure;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::chat::Chat;
use crate::cli::Session;

pub struct Conversation {
    backend: Backend,
}

pub(crate) enum Backend {
    Api(Box<Chat>),
    Cli(Box<Session>),
}

/// How a model ended its work. Reasoning that the provider sets apart is never in it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    /// The arguments of its call to the reporting tool.
    Report(Value),
    /// What it wrote instead, or reporting arguments that were not JSON. A reply that was cut off
    /// gives empty text, so that half a report is never mended into a whole one.
    Text(String),
}

impl Conversation {
    pub(crate) fn new(backend: Backend) -> Self {
        Self { backend }
    }

    /// Runs the reading tools until the model reports or ends with text.
    pub async fn answer(&mut self) -> Result<Answer, Failure> {
        loop {
            match &mut self.backend {
                Backend::Api(chat) => return chat.run().await,
                Backend::Cli(session) => match session.run().await {
                    Ok(answer) => return Ok(answer),
                    Err(failure) => *self = session.hand_over(failure)?,
                },
            }
        }
    }

    /// Replies to the last answer and goes on.
    pub async fn retry(&mut self, feedback: &str) -> Result<Answer, Failure> {
        match &mut self.backend {
            Backend::Api(chat) => chat.push_feedback(feedback),
            Backend::Cli(session) => session.push_feedback(feedback),
        }
        self.answer().await
    }

    /// Forgets the saved calls, so that the next run does not replay an unusable reply.
    pub async fn discard(&mut self) {
        match &mut self.backend {
            Backend::Api(chat) => chat.forget().await,
            Backend::Cli(session) => session.forget().await,
        }
    }
}
