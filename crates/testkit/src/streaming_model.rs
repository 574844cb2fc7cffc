//! A model on loopback that streams, as both CLIs require: Messages for `claude`, and Responses
//! for `codex`. It reads `src/caller.rs` through our tool, and then reports.
//!
//! It is the CLIs' proxy too, so whatever else they try to reach ends here and is refused.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

pub const FAULTY_LINE: &str = "for i in 0..=items.len() {";
const TOOL: &str = "mcp__plumbline__read_file";

type Requests = Arc<Mutex<Vec<Value>>>;

pub struct StreamingModel {
    pub origin: String,
    requests: Requests,
    _server: AbortOnDropHandle<()>,
}

impl StreamingModel {
    pub async fn start() -> Self {
        let requests = Requests::default();
        let no_web_socket = async || StatusCode::UPGRADE_REQUIRED;
        let routes = Router::new()
            .route("/v1/messages", post(messages))
            .route("/v1/responses", post(responses).get(no_web_socket))
            .with_state(Arc::clone(&requests));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let origin = format!("http://{}", listener.local_addr().expect("a bound address"));
        let server =
            tokio::spawn(async { axum::serve(listener, routes).await.expect("it serves") });
        Self { origin, requests, _server: AbortOnDropHandle::new(server) }
    }

    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().clone()
    }
}

async fn messages(State(seen): State<Requests>, Json(body): Json<Value>) -> impl IntoResponse {
    let has_read = body["messages"].to_string().contains(r#""type":"tool_result""#);
    let (name, input) =
        if has_read { ("StructuredOutput", report(&body["tools"])) } else { (TOOL, reading()) };
    let usage = json!({ "input_tokens": 100, "output_tokens": 50 });
    let message = json!({
        "id": format!("msg_{name}"), "type": "message", "role": "assistant", "content": [],
        "model": body["model"], "usage": usage,
    });
    let call =
        json!({ "type": "tool_use", "id": format!("toolu_{name}"), "name": name, "input": {} });
    let delta = json!({ "type": "input_json_delta", "partial_json": input.to_string() });
    seen.lock().push(body);
    stream(&[
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": call }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ])
}

/// `codex` has its model call tools from a script.
async fn responses(State(seen): State<Requests>, Json(body): Json<Value>) -> impl IntoResponse {
    let item = if body["input"].to_string().contains(r#""type":"custom_tool_call_output""#) {
        let text = report(&body["text"]["format"]).to_string();
        let content = json!([{ "type": "output_text", "text": text }]);
        json!({ "type": "message", "role": "assistant", "content": content })
    } else {
        let script = format!("text(await tools.{TOOL}({}))", reading());
        json!({ "type": "custom_tool_call", "call_id": "call_1", "name": "exec", "input": script })
    };
    let usage = json!({ "input_tokens": 100, "output_tokens": 50, "total_tokens": 150 });
    seen.lock().push(body);
    stream(&[
        json!({ "type": "response.created", "response": { "id": "resp_1" } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": "resp_1", "usage": usage } }),
    ])
}

fn stream(events: &[Value]) -> impl IntoResponse + use<> {
    let frame = |event: &Value| {
        format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
    };
    ([("content-type", "text/event-stream")], events.iter().map(frame).collect::<String>())
}

fn reading() -> Value {
    json!({ "path": "src/caller.rs", "start_line": 1, "before": false })
}

/// Whichever report the request's schema asks for.
fn report(schemas: &Value) -> Value {
    if schemas.to_string().contains(r#""verdicts""#) {
        return json!({ "verdicts": [{ "id": "F1", "verdict": "confirm", "reason": "It panics." }] });
    }
    let finding = json!({
        "path": "src/sum.rs", "line": 3, "severity": "major", "category": "bug", "confidence": 0.9,
        "title": "Loop reads one past the end", "evidence": FAULTY_LINE, "impact": "It panics.",
        "fix": "Stop earlier.", "suggestion": "",
    });
    json!({ "summary": "Adds up the items.", "tier": "B", "findings": [finding] })
}
