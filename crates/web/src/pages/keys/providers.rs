//! What the key form says about each kind of provider.

use llm::Kind;

pub fn title(kind: Kind) -> &'static str {
    match kind {
        Kind::Anthropic => "Anthropic",
        Kind::Openai => "OpenAI",
        Kind::Gemini => "Google Gemini",
        Kind::Vertex => "Google Vertex AI",
        Kind::Bedrock => "Amazon Bedrock",
        Kind::Azure => "Azure OpenAI",
        Kind::Openrouter => "OpenRouter",
        Kind::Deepseek => "DeepSeek",
        Kind::Xai => "xAI",
        Kind::Groq => "Groq",
        Kind::Mistral => "Mistral",
        Kind::Together => "Together AI",
        Kind::Cerebras => "Cerebras",
        Kind::OpenaiCompatible => "OpenAI-compatible",
    }
}

pub fn key_help(kind: Kind) -> &'static str {
    match kind {
        Kind::Vertex => {
            "The whole JSON key file of a service account that has the Vertex AI User role."
        }
        Kind::Bedrock => "A long-term Bedrock API key. An IAM access key does not work here.",
        Kind::Azure => "Either key from your resource's Keys and Endpoint page.",
        Kind::OpenaiCompatible => "Leave it empty if the server takes none.",
        _ => "It is stored encrypted, and is never shown again.",
    }
}

/// `None` where the provider has one address for everyone.
pub fn address_help(kind: Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::Vertex => {
            "For one region: https://REGION-aiplatform.googleapis.com/v1/projects/PROJECT/locations/REGION"
        }
        Kind::Bedrock => "Outside us-east-1: https://bedrock-runtime.REGION.amazonaws.com",
        Kind::Azure => "Such as https://RESOURCE.openai.azure.com",
        Kind::OpenaiCompatible => "A public HTTPS address, such as https://models.example.com/v1",
        _ => return None,
    })
}

/// `None` where the provider's aliases choose a model.
pub fn model_help(kind: Kind) -> Option<&'static str> {
    kind.aliases().next().is_none().then_some(match kind {
        Kind::Azure => "The name of your deployment.",
        _ => "The id of a model that can call tools.",
    })
}
