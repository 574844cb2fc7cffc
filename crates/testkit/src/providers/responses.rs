//! OpenAI's Responses, also served by Azure.

use anyhow::{Result, ensure};
use llm::Kind;
use serde_json::{Value, json};

use super::{Dialect, Incident, Received, Turn, items};

pub struct Responses;

impl Dialect for Responses {
    fn admit(&self, Received { kind, path, body, .. }: &Received) -> Result<Vec<Vec<String>>> {
        let route = if *kind == Kind::Azure { "/openai/v1/responses" } else { "/v1/responses" };
        ensure!(path == route, "no route {path}");
        ensure!(body["store"] == false, "the provider would keep the code");
        ensure!(
            body["include"] == json!(["reasoning.encrypted_content"]),
            "reasoning would be lost"
        );
        ensure!(
            body["max_output_tokens"].as_u64() >= Some(16),
            "the output cap is missing or tiny"
        );
        ensure!(body["prompt_cache_options"].is_null(), "explicit mode caches only what is marked");
        ensure!(items(&body["tools"]).all(|tool| tool["name"].is_string()), "tools are flat");

        let input: Vec<&Value> = items(&body["input"]).collect();
        let is_call = |item: &Value| item["type"] == "function_call";
        let mut results = Vec::new();
        for start in (1..input.len()).filter(|&at| is_call(input[at]) && !is_call(input[at - 1])) {
            let turn = Turn::new(results.len(), "");
            ensure!(
                input[start - 1]["encrypted_content"] == turn.signature,
                "reasoning is missing"
            );
            let rest = input[start..].iter().skip_while(|item| is_call(item));
            let outputs = rest.take_while(|item| item["type"] == "function_call_output");
            results.push(turn.results(outputs.map(|item| (&item["call_id"], &item["output"])))?);
        }
        Ok(results)
    }

    fn reply(&self, turn: &Turn, cut_off: bool) -> Value {
        let sealed = &turn.signature;
        let reasoning = json!({ "type": "reasoning", "summary": [], "encrypted_content": sealed });
        let calls = turn.calls.iter().map(|(id, name, arguments)| {
            json!({
                "type": "function_call", "id": format!("fc_{id}"), "call_id": id,
                "name": name, "arguments": arguments.to_string(),
            })
        });
        let mut response = response(std::iter::once(reasoning).chain(calls).collect());
        if cut_off {
            response["status"] = json!("incomplete");
            response["incomplete_details"] = json!({ "reason": "max_output_tokens" });
        }
        response
    }

    fn incident(&self, incident: Incident) -> (u16, Value) {
        let error = |kind: &str, code: &str| json!({ "error": { "type": kind, "code": code } });
        match incident {
            Incident::RateLimit => (429, error("tokens", "rate_limit_exceeded")),
            Incident::Quota => (429, error("insufficient_quota", "credit_balance_exhausted")),
            Incident::Overflow => (400, error("invalid_request_error", "context_length_exceeded")),
            _ => {
                let refusal = json!({ "type": "refusal", "refusal": "I cannot help with that." });
                (200, response(json!([{ "type": "message", "content": [refusal] }])))
            }
        }
    }
}

fn response(output: Value) -> Value {
    let usage = json!({
        "input_tokens": 1000,
        "input_tokens_details": { "cached_tokens": 600, "cache_write_tokens": 100 },
        "output_tokens": 50,
        "output_tokens_details": { "reasoning_tokens": 30 },
    });
    json!({
        "id": "resp_1", "model": "model", "status": "completed", "error": null,
        "incomplete_details": null, "output": output, "usage": usage,
    })
}
