//! Gemini's `generateContent`, also served by Vertex.

use anyhow::{Result, ensure};
use llm::Kind;
use serde_json::{Value, json};

use super::{Dialect, Incident, Received, THOUGHT, Turn, exchanges, items, vertex};

pub struct Gemini;

impl Dialect for Gemini {
    fn admit(&self, Received { kind, path, body, .. }: &Received) -> Result<Vec<Vec<String>>> {
        let models = if *kind == Kind::Vertex { &vertex::models("google") } else { "/v1/models/" };
        ensure!(path.starts_with(models) && path.ends_with(":generateContent"), "no route {path}");
        ensure!(body["model"].is_null(), "the model goes in the path");
        ensure!(body["generationConfig"]["maxOutputTokens"].is_u64(), "the output is not capped");
        let mut declared = items(&body["tools"][0]["functionDeclarations"]);
        ensure!(declared.all(|tool| tool["parametersJsonSchema"].is_object()));

        let mut results = Vec::new();
        for (said, answer) in exchanges(&body["contents"], "model")? {
            let mut calls = items(&said["parts"]).filter(|part| part["functionCall"].is_object());
            let Some(first) = calls.next() else { continue };
            let turn = Turn::new(results.len(), "");
            ensure!(
                first["thoughtSignature"] == turn.signature,
                "the thought signature is missing"
            );
            ensure!(calls.all(|call| call["thoughtSignature"].is_null()), "a signature moved");
            let responses = items(&answer["parts"]).map(|part| &part["functionResponse"]);
            results.push(
                turn.results(responses.map(|one| (&one["id"], &one["response"]["content"])))?,
            );
        }
        Ok(results)
    }

    fn reply(&self, turn: &Turn, cut_off: bool) -> Value {
        let calls = turn.calls.iter().map(
            |(id, name, args)| json!({ "functionCall": { "id": id, "name": name, "args": args } }),
        );
        let mut parts: Vec<Value> = calls.collect();
        parts[0]["thoughtSignature"] = json!(turn.signature);
        parts.insert(0, json!({ "text": THOUGHT, "thought": true }));
        let content = json!({ "role": "model", "parts": parts });
        let reason = if cut_off { "MAX_TOKENS" } else { "STOP" };
        let usage = json!({
            "promptTokenCount": 1000, "cachedContentTokenCount": 600,
            "candidatesTokenCount": 20, "thoughtsTokenCount": 30,
        });
        json!({ "candidates": [{ "content": content, "finishReason": reason }], "usageMetadata": usage })
    }

    fn incident(&self, incident: Incident) -> (u16, Value) {
        let exhausted = |quota: &str| {
            let details = json!([{ "violations": [{ "quotaId": quota }] }, { "retryDelay": "7s" }]);
            (
                429,
                json!({ "error": { "code": 429, "status": "RESOURCE_EXHAUSTED", "details": details } }),
            )
        };
        match incident {
            Incident::RateLimit => exhausted("GenerateRequestsPerMinutePerProjectPerModel"),
            Incident::Quota => exhausted("GenerateRequestsPerDayPerProjectPerModel"),
            Incident::Overflow => {
                let message = "The input token count exceeds the maximum number of tokens allowed.";
                (400, json!({ "error": { "code": 400, "message": message } }))
            }
            _ => (200, json!({ "promptFeedback": { "blockReason": "OTHER" } })),
        }
    }
}
