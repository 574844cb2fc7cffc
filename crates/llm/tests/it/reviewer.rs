//! A small task with one reading tool, and meters to run it through.

use std::sync::Arc;

use async_trait::async_trait;
use domain::{Failure, ReviewSettings, Usd};
use llm::{Answer, Backoff, Client, Journal, MemoryJournal, Meter, Provider, Task, Tool, Toolbox};
use serde_json::{Value, json};
use testkit::{ModelReply, ScriptedModel};

pub fn task(prompt: &str) -> Task {
    let (system, prompt) = ("You review code.".to_owned(), prompt.to_owned());
    Task { system, prompt, toolbox: Arc::new(Files), report: tool("report_findings", "summary") }
}

pub fn read(path: &str) -> ModelReply {
    ModelReply::call("read_file", json!({ "path": path }))
}

pub fn client() -> Client {
    Client::with_backoff(Backoff::immediate())
}

/// `overrides` are settings by their names.
pub fn settings(overrides: Value) -> ReviewSettings {
    let mut settings: ReviewSettings = serde_json::from_value(overrides).expect("valid settings");
    settings.model.get_or_insert_with(|| "local-model".to_owned());
    settings
}

pub fn meter(provider: Provider, overrides: Value) -> Meter {
    meter_with(provider, overrides, Arc::new(MemoryJournal::default()))
}

pub fn meter_with(provider: Provider, overrides: Value, journal: Arc<dyn Journal>) -> Meter {
    Meter::new(&client(), &settings(overrides), &[provider], journal, Usd::ZERO).expect("a meter")
}

fn tool(name: &str, field: &str) -> Tool {
    let schema = json!({
        "type": "object", "properties": { field: { "type": "string" } },
        "required": [field], "additionalProperties": false,
    });
    Tool { name: name.to_owned(), description: format!("Takes a {field}."), schema }
}

struct Files;

#[async_trait]
impl Toolbox for Files {
    fn tools(&self) -> Vec<Tool> {
        vec![tool("read_file", "path")]
    }

    async fn call(&self, _: &str, arguments: Value) -> Result<String, String> {
        let path = arguments["path"].as_str().ok_or("`path` is missing")?;
        Ok(format!("the text of {path}"))
    }
}

/// One conversation to its first answer.
pub async fn ask(meter: &Meter) -> Result<Answer, Failure> {
    meter.converse(task("Review this.")).answer().await
}

pub fn sample(name: &str) -> ModelReply {
    let path = format!("{}/../testkit/replies/{name}", env!("CARGO_MANIFEST_DIR"));
    ModelReply::raw(200, std::fs::read_to_string(path).expect("a sample reply"))
}

/// A text reply with the given `usage`.
pub fn billed(usage: Value) -> ModelReply {
    let choice = json!({ "message": { "content": "Fine." }, "finish_reason": "stop" });
    ModelReply::raw(200, json!({ "choices": [choice], "usage": usage }))
}

/// A model that gives every request the same reply.
pub async fn always(reply: ModelReply) -> ScriptedModel {
    let model = ScriptedModel::start().await;
    model.respond_with(move |_| Some(reply.clone()));
    model
}
