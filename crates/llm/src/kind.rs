//! The providers that we speak to, each a row of data.

use domain::Usd;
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

    /// The model that `cheap`, `default` or `deep` stands for.
    pub fn alias(self, alias: &str) -> Option<&'static str> {
        let index = ALIASES.iter().position(|known| known.eq_ignore_ascii_case(alias))?;
        self.row().aliases.get(index).copied()
    }

    /// Each alias with the model that it stands for.
    pub fn aliases(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        ALIASES.into_iter().zip(self.row().aliases.iter().copied())
    }

    /// The id that `name` means here. `None` for an alias that this kind does not have.
    pub fn model_id(self, name: &str) -> Option<&str> {
        let id = self.alias(name.trim()).unwrap_or(name.trim());
        let is_alias = ALIASES.iter().any(|alias| alias.eq_ignore_ascii_case(id));
        (!id.is_empty() && !is_alias).then_some(id)
    }

    /// The catalogue's dollars for a million tokens in and out, with a short prompt.
    pub fn rates(self, id: &str) -> Option<[Usd; 2]> {
        crate::catalogue::find(self, id)?.price.lowest_rates()
    }

    pub(crate) fn row(self) -> &'static Row {
        match self {
            Self::Anthropic => &Row {
                format: Format::Messages,
                adapter: AdapterKind::Anthropic,
                key_header: Some("x-api-key"),
                key_variable: Some("ANTHROPIC_API_KEY"),
                url: Some("https://api.anthropic.com/v1"),
                sources: &["anthropic"],
                aliases: &["claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-6"],
            },
            Self::Openai => &Row {
                format: Format::Responses,
                adapter: AdapterKind::OpenAIResp,
                key_header: None,
                key_variable: Some("OPENAI_API_KEY"),
                url: Some("https://api.openai.com/v1"),
                sources: &["openai"],
                aliases: &["gpt-6-luna", "gpt-6.2-sol", "gpt-6.3-astra"],
            },
            Self::Gemini => &Row {
                format: Format::Gemini,
                adapter: AdapterKind::Gemini,
                key_header: Some("x-goog-api-key"),
                key_variable: Some("GEMINI_API_KEY"),
                url: Some("https://generativelanguage.googleapis.com/v1beta"),
                sources: &["google"],
                aliases: &["gemini-3.8-flash", "gemini-4-hydrogen", "gemini-4-carbon"],
            },
            Self::Vertex => &Row {
                format: Format::Gemini,
                adapter: AdapterKind::Gemini,
                key_header: None,
                key_variable: None,
                url: Some("https://aiplatform.googleapis.com/v1"),
                sources: &["google", "anthropic"],
                aliases: &["gemini-3.8-flash", "gemini-4-hydrogen", "gemini-4-carbon"],
            },
            Self::Bedrock => &Row {
                format: Format::Converse,
                adapter: AdapterKind::BedrockApi,
                key_header: None,
                key_variable: Some("AWS_BEARER_TOKEN_BEDROCK"),
                url: Some("https://bedrock-runtime.us-east-1.amazonaws.com"),
                sources: &["aws"],
                aliases: &[
                    "global.anthropic.claude-haiku-5-5",
                    "global.anthropic.claude-sonnet-5-6",
                    "global.anthropic.claude-opus-5-6",
                ],
            },
            Self::Azure => &Row {
                format: Format::Responses,
                adapter: AdapterKind::OpenAIResp,
                key_header: Some("api-key"),
                key_variable: Some("AZURE_OPENAI_API_KEY"),
                url: None,
                sources: &["azure", "openai"],
                aliases: &[],
            },
            Self::Openrouter => &Row {
                format: Format::Chat,
                adapter: AdapterKind::OpenRouter,
                key_header: None,
                key_variable: Some("OPENROUTER_API_KEY"),
                url: Some("https://openrouter.ai/api/v1"),
                sources: &["openrouter"],
                aliases: &[
                    "anthropic/claude-haiku-5.5",
                    "anthropic/claude-sonnet-5.6",
                    "anthropic/claude-opus-5.6",
                ],
            },
            Self::Deepseek => &Row {
                format: Format::Chat,
                adapter: AdapterKind::DeepSeek,
                key_header: None,
                key_variable: Some("DEEPSEEK_API_KEY"),
                url: Some("https://api.deepseek.com"),
                sources: &["deepseek"],
                aliases: &["deepseek-flash", "deepseek-flash", "deepseek-v4-pro"],
            },
            Self::Xai => &Row {
                format: Format::Chat,
                adapter: AdapterKind::Xai,
                key_header: None,
                key_variable: Some("XAI_API_KEY"),
                url: Some("https://api.x.ai/v1"),
                sources: &["x-ai"],
                aliases: &["grok-4.3", "grok-4.7", "grok-4.7"],
            },
            Self::Groq => &Row {
                format: Format::Chat,
                adapter: AdapterKind::Groq,
                key_header: None,
                key_variable: Some("GROQ_API_KEY"),
                url: Some("https://api.groq.com/openai/v1"),
                sources: &["groq"],
                aliases: &["openai/gpt-oss-20b", "openai/gpt-oss-120b", "openai/gpt-oss-120b"],
            },
            Self::Mistral => &Row {
                format: Format::Chat,
                adapter: AdapterKind::Mistral,
                key_header: None,
                key_variable: Some("MISTRAL_API_KEY"),
                url: Some("https://api.mistral.ai/v1"),
                sources: &["mistral"],
                aliases: &["mistral-small-2603", "mistral-large-4", "mistral-large-4"],
            },
            Self::Together => &Row {
                format: Format::Chat,
                adapter: AdapterKind::Together,
                key_header: None,
                key_variable: Some("TOGETHER_API_KEY"),
                url: Some("https://api.together.xyz/v1"),
                sources: &["together"],
                aliases: &[
                    "deepseek-ai/DeepSeek-V4.1-Flash",
                    "deepseek-ai/DeepSeek-V4.1-Flash",
                    "deepseek-ai/DeepSeek-V4-Pro-0813",
                ],
            },
            Self::Cerebras => &Row {
                format: Format::Chat,
                adapter: AdapterKind::OpenAI,
                key_header: None,
                key_variable: Some("CEREBRAS_API_KEY"),
                url: Some("https://api.cerebras.ai/v1"),
                sources: &["cerebras"],
                aliases: &["gpt-oss-120b", "gpt-oss-120b", "gpt-oss-120b"],
            },
            Self::OpenaiCompatible => &Row {
                format: Format::Chat,
                adapter: AdapterKind::OpenAI,
                key_header: None,
                key_variable: None,
                url: None,
                sources: &[],
                aliases: &[],
            },
        }
    }
}

const ALIASES: [&str; 3] = ["cheap", "default", "deep"];

pub(crate) struct Row {
    pub format: Format,
    pub adapter: AdapterKind,
    /// `None` sends the key as a bearer token.
    pub key_header: Option<&'static str>,
    key_variable: Option<&'static str>,
    url: Option<&'static str>,
    /// The parts of the catalogue that price its models, in order.
    pub sources: &'static [&'static str],
    /// In the order of [`ALIASES`]. They are ranked by price, not by any measure of quality.
    pub aliases: &'static [&'static str],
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
