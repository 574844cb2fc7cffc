//! A span and counts for each call to a model, named as OpenTelemetry's GenAI conventions name them.
//!
//! A tenant may call a model anything, so metrics go by the kind of provider alone.
//!
//! Invariant: nothing that was sent or answered is recorded, nor an address or an error's text.

use domain::Tokens;
use prometheus::{HistogramOpts, HistogramTimer, HistogramVec, IntCounterVec, Opts, Registry};
use tracing::Span;
use tracing::field::Empty;

use crate::Kind;
use crate::model::Model;

const SECONDS: [f64; 10] = [0.5, 1., 2.5, 5., 10., 20., 40., 90., 300., 900.];

pub(crate) struct Telemetry {
    calls: IntCounterVec,
    tokens: IntCounterVec,
    seconds: HistogramVec,
}

/// A call under way. One that is cancelled leaves its span and its time, and no count.
pub(crate) struct Watched<'a> {
    telemetry: &'a Telemetry,
    provider: String,
    span: Span,
    _timer: HistogramTimer,
}

impl Telemetry {
    pub fn register(&self, registry: &Registry) -> prometheus::Result<()> {
        registry.register(Box::new(self.calls.clone()))?;
        registry.register(Box::new(self.tokens.clone()))?;
        registry.register(Box::new(self.seconds.clone()))
    }

    pub fn watch(&self, model: &Model) -> Watched<'_> {
        let (operation, provider) = match &model.program {
            Some(program) => ("invoke_agent", program.cli.to_string()),
            None => ("chat", model.provider.kind.to_string()),
        };
        let span = tracing::info_span!(
            target: "otel",
            "model",
            otel.name = format!("{operation} {}", model.id),
            otel.kind = "client",
            otel.status_code = Empty,
            "error.type" = Empty,
            gen_ai.operation.name = operation,
            gen_ai.provider.name = conventional_name(model.provider.kind),
            gen_ai.request.model = model.id,
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.cache_read.input_tokens = Empty,
            gen_ai.usage.cache_creation.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
        );
        let _timer = self.seconds.with_label_values(&[&provider]).start_timer();
        Watched { telemetry: self, provider, span, _timer }
    }
}

impl Default for Telemetry {
    fn default() -> Self {
        let counter = |name, help, label| {
            IntCounterVec::new(Opts::new(name, help), &["provider", label]).expect("valid names")
        };
        let seconds = HistogramOpts::new("model_call_seconds", "One try of a call to a model.");
        Self {
            calls: counter("model_calls_total", "Tries of calls to models.", "result"),
            tokens: counter("model_tokens_total", "Input includes the cached kinds.", "kind"),
            seconds: HistogramVec::new(seconds.buckets(SECONDS.into()), &["provider"])
                .expect("valid names"),
        }
    }
}

impl Watched<'_> {
    pub fn end(self, tokens: Tokens, error: Option<&'static str>) {
        let Self { telemetry, provider, span, .. } = &self;
        telemetry.calls.with_label_values(&[provider, error.unwrap_or("ok")]).inc();
        for (kind, attribute, count) in [
            ("input", "gen_ai.usage.input_tokens", tokens.input_tokens),
            ("cache_read", "gen_ai.usage.cache_read.input_tokens", tokens.cache_read_tokens),
            ("cache_write", "gen_ai.usage.cache_creation.input_tokens", tokens.cache_write_tokens),
            ("output", "gen_ai.usage.output_tokens", tokens.output_tokens),
        ] {
            telemetry.tokens.with_label_values(&[provider, kind]).inc_by(count);
            // An unsigned number would be exported as text.
            span.record(attribute, count.cast_signed());
        }
        if let Some(error) = error {
            span.record("otel.status_code", "error").record("error.type", error);
        }
    }
}

fn conventional_name(kind: Kind) -> String {
    match kind {
        Kind::Azure => "azure.ai.openai".into(),
        Kind::Bedrock => "aws.bedrock".into(),
        Kind::Gemini => "gcp.gemini".into(),
        Kind::Mistral => "mistral_ai".into(),
        Kind::Vertex => "gcp.vertex_ai".into(),
        Kind::Xai => "x_ai".into(),
        other => other.to_string(),
    }
}
