//! What a provider answered, and what it will charge for that.

use domain::{FailureKind, Tokens, Usd};
use genai::chat::{ChatResponse, MessageContent, ToolCall};
use serde::{Deserialize, Serialize};

use super::{Fault, Request, fault};
use crate::model::Model;

#[derive(Serialize, Deserialize)]
pub(crate) struct Reply {
    pub(super) content: MessageContent,
    pub(super) output_tokens: u64,
    pub cut_off: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Bill {
    Nothing,
    /// The provider's count, and its own figure for the charge if it gave one.
    Reported(Tokens, Option<Usd>),
    Estimated(Tokens),
    /// The request left and no reply was read, so it may have cost its worst case.
    Unknown(Tokens),
}

impl Reply {
    pub fn calls(&self) -> Vec<&ToolCall> {
        self.content.tool_calls()
    }

    pub fn text(&self) -> String {
        self.content.texts().concat()
    }
}

pub(super) fn read(
    result: genai::Result<ChatResponse>,
    model: &Model,
    request: &Request,
) -> (Result<Reply, Fault>, Bill) {
    let guess = Tokens { input_tokens: request.likely_tokens(), ..Tokens::default() };
    let response = match result {
        Ok(response) => response,
        Err(error) => {
            let status = error.status().map(|status| status.as_u16());
            let bill = if status.is_some() { Bill::Nothing } else { Bill::Unknown(guess) };
            return (Err(fault::of(model, status)), bill);
        }
    };
    let raw = response.captured_raw_body.unwrap_or_default();
    if raw["choices"][0].is_null() {
        return (Err(fault::of(model, None)), Bill::Nothing);
    }
    let count = |tokens: Option<i32>| tokens.and_then(|tokens| u64::try_from(tokens).ok());
    let output_tokens =
        count(response.usage.completion_tokens).unwrap_or(response.content.size() as u64);
    let bill = match count(response.usage.prompt_tokens) {
        Some(input_tokens) => Bill::Reported(Tokens { input_tokens, output_tokens, ..guess }, None),
        None => Bill::Estimated(Tokens { output_tokens, ..guess }),
    };
    if raw["choices"][0]["message"]["refusal"].is_string() {
        let message = format!(
            "{} declined the request. An administrator can choose another `model`.",
            model.id
        );
        return (Err(Fault::Final(FailureKind::Refusal.because(message))), bill);
    }
    let cut_off = response.stop_reason.is_some_and(|reason| reason.is_max_tokens());
    (Ok(Reply { content: response.content, output_tokens, cut_off }), bill)
}
