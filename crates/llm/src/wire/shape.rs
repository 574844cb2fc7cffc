//! What each format is sent beside the messages: the output cap, effort and cache marks.
//!
//! genai guesses these from a model's name. It takes `-high` off `o4-mini-high`, and gives newer
//! models thinking budgets that they refuse. So where it lets us write the body's fields, it is
//! told a name that means nothing. No sampling parameter is sent: current models refuse them.

use domain::settings::Effort;
use genai::ModelIden;
use genai::adapter::AdapterKind;
use genai::chat::{CacheControl, ChatOptions, ChatRequest, ReasoningEffort};
use serde_json::{Value, json};

use super::Call;
use crate::Kind;
use crate::kind::Format;
use crate::model::Model;

/// How one model differs from what its provider's format allows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Quirks {
    pub(super) max_completion_tokens: bool,
    pub(super) no_effort: bool,
    pub(super) no_sealed_reasoning: bool,
    pub output_cap: Option<u32>,
}

impl Quirks {
    /// genai has no way to send effort to Claude on Vertex. To Amazon's own models it sends high
    /// effort without the output cap, which the ceiling rests on.
    pub fn send_effort(self, model: &Model) -> bool {
        let amazon = model.format == Format::Converse && model.id.contains("amazon");
        !(self.no_effort || model.adapter == AdapterKind::Vertex || amazon)
    }
}

impl Call<'_> {
    pub(super) fn identity(self) -> ModelIden {
        let Model { adapter, id, .. } = self.model;
        match adapter {
            AdapterKind::Vertex | AdapterKind::BedrockApi => ModelIden::new(*adapter, id.clone()),
            _ => ModelIden::new(*adapter, "unnamed"),
        }
    }

    pub(super) fn chat(self) -> ChatRequest {
        let mut chat = self.request.chat().clone();
        match self.model.format {
            // The system prompt is shared between conversations, and the rest with the next turn.
            Format::Messages => {
                let mut messages = chat.messages.iter_mut();
                for message in [messages.next(), messages.last()].into_iter().flatten() {
                    message.options = Some(CacheControl::Ephemeral.into());
                }
            }
            // Responses is strict unless told otherwise, and then no argument can be optional.
            Format::Responses => {
                chat.tools.iter_mut().flatten().for_each(|tool| tool.strict = Some(false))
            }
            Format::Chat | Format::Gemini | Format::Converse => {}
        }
        chat
    }

    pub(super) fn options(self) -> ChatOptions {
        let options = ChatOptions::default().with_capture_raw_body(true);
        let capped = options.clone().with_max_tokens(self.output_cap);
        match (self.model.format, self.effort()) {
            (Format::Chat, _) => options.with_extra_body(self.chat_fields()),
            (Format::Responses, _) => capped.with_extra_body(self.responses_fields()),
            (Format::Messages, _) => capped.with_extra_body(self.messages_fields()),
            (Format::Gemini, _) => options.with_extra_body(self.gemini_fields()),
            (Format::Converse, None) => capped,
            (Format::Converse, Some(effort)) => capped.with_reasoning_effort(match effort {
                Effort::Low => ReasoningEffort::Low,
                Effort::Medium => ReasoningEffort::Medium,
                Effort::High | Effort::Max => ReasoningEffort::High,
            }),
        }
    }

    /// Only Anthropic and OpenAI have a level above `high`.
    pub(super) fn effort(self) -> Option<Effort> {
        let effort = self.model.effort.filter(|_| self.quirks.send_effort(self.model))?;
        let has_max = matches!(self.model.format, Format::Messages | Format::Responses);
        Some(if effort == Effort::Max && !has_max { Effort::High } else { effort })
    }

    fn chat_fields(self) -> Value {
        let cap =
            if self.quirks.max_completion_tokens { "max_completion_tokens" } else { "max_tokens" };
        let mut fields = json!({ "model": self.model.id, cap: self.output_cap });
        if let Some(effort) = self.effort() {
            fields["reasoning_effort"] = json!(effort);
        }
        if self.model.provider.kind == Kind::Openrouter {
            fields["session_id"] = json!(self.request.prefix().to_string());
            if self.model.id.starts_with("anthropic/") {
                fields["cache_control"] = json!({ "type": "ephemeral" });
            }
        }
        fields
    }

    fn responses_fields(self) -> Value {
        let cache_key = self.request.prefix().to_string();
        let mut fields = json!({ "model": self.model.id, "prompt_cache_key": cache_key });
        if !self.quirks.no_sealed_reasoning {
            fields["include"] = json!(["reasoning.encrypted_content"]);
        }
        if let Some(effort) = self.effort() {
            fields["reasoning"] = json!({ "effort": effort });
        }
        fields
    }

    fn messages_fields(self) -> Value {
        let mut fields = json!({ "model": self.model.id });
        if let Some(effort) = self.effort() {
            fields["output_config"] = json!({ "effort": effort });
        }
        fields
    }

    fn gemini_fields(self) -> Value {
        let mut config = json!({ "maxOutputTokens": self.output_cap });
        if let Some(effort) = self.effort() {
            config["thinkingConfig"] =
                json!({ "thinkingLevel": effort.to_string().to_uppercase() });
        }
        json!({ "generationConfig": config })
    }
}
