//! A conversation so far, with its size and its key kept up as it grows.

use genai::chat::{ChatMessage, ChatRequest};

use super::Reply;
use crate::meter::BYTES_PER_TOKEN;
use crate::model::Model;
use crate::{CallKey, Tool};

/// Covers what a provider adds unseen, such as its own instructions on tool use.
const HIDDEN_TOKENS: u64 = 2048;

pub(crate) struct Request {
    chat: ChatRequest,
    key: CallKey,
    /// Its size as JSON, whose punctuation outweighs the markers around each message.
    bytes: u64,
    /// Replayed reasoning is sealed, so its bytes say nothing of its tokens.
    replayed_tokens: u64,
}

impl Request {
    pub fn new(model: &Model, system: &str, tools: &[Tool]) -> Self {
        let offered = tools.iter().map(|tool| {
            genai::chat::Tool::new(tool.name.clone())
                .with_description(&tool.description)
                .with_schema(tool.schema.clone())
        });
        let chat = ChatRequest {
            system: Some(system.to_owned()),
            tools: (!tools.is_empty()).then(|| offered.collect()),
            ..ChatRequest::default()
        };
        let provider = &model.provider;
        let key = CallKey::of(&(provider.kind, &provider.base_url, &model.id, model.effort, &chat));
        let bytes = serde_json::json!(chat).to_string().len() as u64;
        Self { chat, key, bytes, replayed_tokens: 0 }
    }

    pub fn push(&mut self, message: ChatMessage) {
        self.key = CallKey::of(&(self.key.as_bytes(), &message));
        self.bytes += serde_json::json!(message).to_string().len() as u64;
        self.chat.messages.push(message);
    }

    pub fn push_reply(&mut self, reply: Reply) {
        self.replayed_tokens += reply.output_tokens;
        self.push(ChatMessage::assistant(reply.content));
    }

    pub fn chat(&self) -> &ChatRequest {
        &self.chat
    }

    pub fn key(&self) -> CallKey {
        self.key
    }

    /// No tokenizer makes more than one token of a byte.
    pub fn most_tokens(&self) -> u64 {
        self.bytes + self.replayed_tokens + HIDDEN_TOKENS
    }

    pub fn likely_tokens(&self) -> u64 {
        self.bytes.div_ceil(BYTES_PER_TOKEN)
    }
}
