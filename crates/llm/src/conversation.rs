//! One task, from the first prompt to a report.

use domain::Failure;
use serde_json::Value;

use crate::chat::Chat;

pub struct Conversation {
    chat: Chat,
}

/// How a model ended its work. Reasoning that the provider sets apart is never in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    /// The arguments of its call to the reporting tool.
    Report(Value),
    /// What it wrote instead, or reporting arguments that were not JSON. A reply that was cut off
    /// gives empty text, so that half a report is never mended into a whole one.
    Text(String),
}

impl Conversation {
    pub(crate) fn new(chat: Chat) -> Self {
        Self { chat }
    }

    /// Runs the reading tools until the model reports or ends with text.
    pub async fn answer(&mut self) -> Result<Answer, Failure> {
        self.chat.run().await
    }

    /// Replies to the last answer and goes on.
    pub async fn retry(&mut self, feedback: &str) -> Result<Answer, Failure> {
        self.chat.push_feedback(feedback);
        self.chat.run().await
    }

    /// Forgets the saved calls, so that the next run does not replay an unusable reply.
    pub async fn discard(&mut self) {
        self.chat.forget().await;
    }
}
