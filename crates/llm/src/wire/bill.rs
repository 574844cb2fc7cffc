//! What a call will be charged.
//!
//! The counts are read from the response itself. genai loses them when it cannot read the content,
//! leaves Bedrock's cached tokens out, and drops Gemini's when a reply is all thought.

use domain::{Tokens, Usd};
use serde_json::Value;

use super::{Call, Request};
use crate::Kind;
use crate::kind::Format;
use crate::meter::BYTES_PER_TOKEN;

#[derive(Clone, Copy)]
pub(crate) enum Bill {
    Nothing,
    /// The provider's count, and its own figure for the charge if it gave one.
    Reported(Tokens, Option<Usd>),
    Estimated(Tokens),
    /// The request left and no reply was read, so it may have cost its worst case.
    Unknown(Tokens),
}

impl Bill {
    pub fn unknown(request: &Request) -> Self {
        Self::Unknown(Tokens { input_tokens: request.likely_tokens(), ..Tokens::default() })
    }

    pub fn tokens(self) -> Tokens {
        match self {
            Self::Nothing => Tokens::default(),
            Self::Reported(tokens, _) | Self::Estimated(tokens) | Self::Unknown(tokens) => tokens,
        }
    }

    /// The charge, where it needs no price list.
    pub fn charge(self) -> Option<Usd> {
        match self {
            Self::Nothing => Some(Usd::ZERO),
            Self::Reported(_, charge) => charge,
            Self::Estimated(_) | Self::Unknown(_) => None,
        }
    }

    pub(super) fn read(raw: &Value, Call { model, request, .. }: Call<'_>) -> Self {
        let usage = raw.get("usageMetadata").unwrap_or(&raw["usage"]);
        let kind = model.provider.kind;
        let tokens = count(usage, model.format, kind);
        if tokens.input_tokens > 0 {
            // With the customer's own key behind OpenRouter, its figure is only its fee.
            let whole = kind == Kind::Openrouter && usage["is_byok"] != true;
            let charge = usage["cost"].as_f64().filter(|_| whole);
            return Self::Reported(tokens, charge.and_then(|dollars| dollars.try_into().ok()));
        }
        match model.format.content(raw) {
            None => Self::Nothing,
            Some(content) => Self::Estimated(Tokens {
                input_tokens: request.likely_tokens(),
                output_tokens: (content.to_string().len() as u64).div_ceil(BYTES_PER_TOKEN),
                ..Tokens::default()
            }),
        }
    }
}

fn count(usage: &Value, format: Format, kind: Kind) -> Tokens {
    let at = |pointer| usage.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
    let (input, cache_read_tokens, cache_write_tokens, output) = match format {
        Format::Chat => (
            at("/prompt_tokens"),
            at("/prompt_tokens_details/cached_tokens").max(at("/prompt_cache_hit_tokens")),
            at("/prompt_tokens_details/cache_write_tokens"),
            at("/completion_tokens"),
        ),
        Format::Responses => (
            at("/input_tokens"),
            at("/input_tokens_details/cached_tokens"),
            at("/input_tokens_details/cache_write_tokens"),
            at("/output_tokens"),
        ),
        Format::Messages => (
            at("/input_tokens"),
            at("/cache_read_input_tokens"),
            at("/cache_creation_input_tokens"),
            at("/output_tokens"),
        ),
        Format::Gemini => (
            at("/promptTokenCount"),
            at("/cachedContentTokenCount"),
            0,
            at("/candidatesTokenCount"),
        ),
        Format::Converse => (
            at("/inputTokens"),
            at("/cacheReadInputTokens"),
            at("/cacheWriteInputTokens"),
            at("/outputTokens"),
        ),
    };
    let (cached_apart, reasoning_apart) = match (format, kind) {
        (Format::Messages | Format::Converse, _) => {
            (cache_read_tokens.saturating_add(cache_write_tokens), 0)
        }
        (Format::Gemini, _) => (0, at("/thoughtsTokenCount")),
        (_, Kind::Xai) => (0, at("/completion_tokens_details/reasoning_tokens")),
        _ => (0, 0),
    };
    Tokens {
        input_tokens: input.saturating_add(cached_apart),
        cache_read_tokens,
        cache_write_tokens,
        output_tokens: output.saturating_add(reasoning_apart),
    }
}
