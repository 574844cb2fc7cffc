//! The providers that we speak to, each a row of data.

use genai::adapter::AdapterKind;
use serde::{Deserialize, Serialize};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    Anthropic,
    Openai,
    Gemini,
    Vertex,
    Bedrock,
    Azure,
    Openrouter,
    Deepseek,
    Xai,
    Groq,
    Mistral,
    Together,
    Cerebras,
    OpenaiCompatible,
}

impl Kind {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// The environment variable that the provider's own tools read the key from.
    pub fn key_variable(self) -> Option<&'static str> {
        self.row().key_variable
    }

    /// `None` when each customer has an address of their own.
    pub fn default_url(self) -> Option<&'static str> {
        self.row().url
    }

    #[rustfmt::skip]
    pub(crate) fn row(self) -> Row {
        use AdapterKind as A;
        use Format::*;
        let (format, adapter, key_variable, url) = match self {
            Self::Anthropic => (Messages, A::Anthropic, "ANTHROPIC_API_KEY", "https://api.anthropic.com/v1"),
            Self::Openai => (Responses, A::OpenAIResp, "OPENAI_API_KEY", "https://api.openai.com/v1"),
            Self::Gemini => (Gemini, A::Gemini, "GEMINI_API_KEY", "https://generativelanguage.googleapis.com/v1beta"),
            Self::Vertex => (Gemini, A::Gemini, "", ""),
            Self::Bedrock => (Converse, A::BedrockApi, "AWS_BEARER_TOKEN_BEDROCK", "https://bedrock-runtime.us-east-1.amazonaws.com"),
            Self::Azure => (Responses, A::OpenAIResp, "AZURE_OPENAI_API_KEY", ""),
            Self::Openrouter => (Chat, A::OpenRouter, "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1"),
            Self::Deepseek => (Chat, A::DeepSeek, "DEEPSEEK_API_KEY", "https://api.deepseek.com"),
            Self::Xai => (Chat, A::Xai, "XAI_API_KEY", "https://api.x.ai/v1"),
            Self::Groq => (Chat, A::Groq, "GROQ_API_KEY", "https://api.groq.com/openai/v1"),
            Self::Mistral => (Chat, A::Mistral, "MISTRAL_API_KEY", "https://api.mistral.ai/v1"),
            Self::Together => (Chat, A::Together, "TOGETHER_API_KEY", "https://api.together.xyz/v1"),
            Self::Cerebras => (Chat, A::OpenAI, "CEREBRAS_API_KEY", "https://api.cerebras.ai/v1"),
            Self::OpenaiCompatible => (Chat, A::OpenAI, "", ""),
        };
        let given = |text: &'static str| (!text.is_empty()).then_some(text);
        Row { format, adapter, key_variable: given(key_variable), url: given(url) }
    }
}

pub(crate) struct Row {
    pub format: Format,
    pub adapter: AdapterKind,
    key_variable: Option<&'static str>,
    url: Option<&'static str>,
}

/// The shape of requests and replies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    /// OpenAI's Chat Completions, which most servers copy.
    Chat,
    /// OpenAI's Responses.
    Responses,
    /// Anthropic's Messages.
    Messages,
    Gemini,
    /// Bedrock's Converse.
    Converse,
}
