//! What the scripted model can be told to say.

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::ModelRequest;

#[derive(Debug, Clone)]
pub enum ModelReply {
    Text(String),
    /// Text that stopped at the length limit.
    CutOff(String),
    /// Tool names and arguments. Arguments given as a JSON string are sent as they stand.
    Calls(Vec<(String, Value)>),
    /// A reply with this `usage`, in place of its own count.
    Billed(Box<Self>, Value),
    Raw {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: String,
    },
}

impl ModelReply {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn call(tool: &str, arguments: Value) -> Self {
        Self::Calls(vec![(tool.to_owned(), arguments)])
    }

    pub fn billed(self, usage: Value) -> Self {
        Self::Billed(Box::new(self), usage)
    }

    pub fn raw(status: u16, body: impl ToString) -> Self {
        Self::Raw { status, headers: Vec::new(), body: body.to_string() }
    }

    /// An error as OpenAI shapes it, such as `(429, "insufficient_quota", "No credit.")`.
    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::raw(status, json!({ "error": { "type": code, "code": code, "message": message } }))
    }

    /// Unless it is given a `usage`, it counts four bytes as a token.
    pub(super) fn into_response(self, request: &ModelRequest, usage: Option<Value>) -> Response {
        let (mut message, finish_reason) = match self {
            Self::Billed(reply, usage) => return reply.into_response(request, Some(usage)),
            Self::Text(text) => (json!({ "content": text }), "stop"),
            Self::CutOff(text) => (json!({ "content": text }), "length"),
            Self::Calls(calls) => {
                let calls: Vec<Value> = calls.into_iter().enumerate().map(tool_call).collect();
                (json!({ "content": null, "tool_calls": calls }), "tool_calls")
            }
            Self::Raw { status, headers, body } => {
                let head = Response::builder().status(status);
                let head = head.header("content-type", "application/json");
                let head = headers.into_iter().fold(head, |head, (name, to)| head.header(name, to));
                return head.body(body.into()).expect("a valid status and headers");
            }
        };
        message["role"] = json!("assistant");
        let [input, output] = [&request.body, &message].map(|part| part.to_string().len() / 4);
        let usage = usage.unwrap_or_else(|| {
            json!({
                "prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output,
            })
        });
        let choice = json!({ "index": 0, "message": message, "finish_reason": finish_reason });
        let model = &request.body["model"];
        Json(json!({ "object": "chat.completion", "model": model, "choices": [choice], "usage": usage }))
            .into_response()
    }
}

fn tool_call((index, (name, arguments)): (usize, (String, Value))) -> Value {
    let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
    let function = json!({ "name": name, "arguments": arguments });
    json!({ "id": format!("call_{index}"), "type": "function", "function": function })
}
