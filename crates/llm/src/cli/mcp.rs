//! Serves a task's reading tools to one run of a CLI, over MCP.
//!
//! The tools live in this process, so the server does too. Any local user can connect to
//! loopback, so each run has its own port and a token that is in no process's arguments.
//!
//! Invariant: no tool is run without the token, or once the server is dropped.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::map_request_with_state;
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{CallKey, Toolbox};

/// What the CLIs call the server. They put it before each tool's name.
pub(super) const NAME: &str = "plumbline";
const NO_MORE_CALLS: &str = "No more reading is possible. Answer now, from what you have seen.";

pub(super) struct Server {
    pub url: String,
    pub token: String,
    tools: Arc<Tools>,
    _stop: DropGuard,
}

struct Tools {
    toolbox: Arc<dyn Toolbox>,
    most_calls: usize,
    calls: AtomicUsize,
    listed: AtomicBool,
    readings: Mutex<Vec<Reading>>,
}

/// A tool call, and a digest of what it gave.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Reading {
    tool: String,
    arguments: Value,
    digest: String,
}

impl Server {
    pub async fn start(toolbox: Arc<dyn Toolbox>, most_calls: usize) -> io::Result<Self> {
        let (calls, listed, readings) = Default::default();
        let tools = Arc::new(Tools { toolbox, most_calls, calls, listed, readings });
        let token = hex::encode(rand::random::<[u8; 32]>());
        let stop = CancellationToken::new();
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_cancellation_token(stop.clone());
        let handler = Arc::clone(&tools);
        let sessions = Arc::new(NeverSessionManager::default());
        let service = StreamableHttpService::new(move || Ok(handler.clone()), sessions, config);
        let expected = CallKey::of(&format!("Bearer {token}"));
        let routes = Router::new()
            .route_service("/", service)
            .layer(map_request_with_state(expected, admit));

        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}/", listener.local_addr()?);
        let stopped = stop.clone().cancelled_owned();
        tokio::spawn(axum::serve(listener, routes).with_graceful_shutdown(stopped).into_future());
        Ok(Self { url, token, tools, _stop: stop.drop_guard() })
    }

    /// Whether the CLI got as far as asking what the tools are.
    pub fn was_found(&self) -> bool {
        self.tools.listed.load(Relaxed)
    }

    pub fn readings(&self) -> Vec<Reading> {
        self.tools.readings.lock().clone()
    }
}

/// Digests are compared, so the time that it takes says nothing of the token.
async fn admit(State(expected): State<CallKey>, request: Request) -> Result<Request, StatusCode> {
    let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    if CallKey::of(&given) == expected { Ok(request) } else { Err(StatusCode::UNAUTHORIZED) }
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.listed.store(true, Relaxed);
        let tools = self.toolbox.tools().into_iter().map(|tool| {
            let schema = tool.schema.as_object().cloned().unwrap_or_default();
            rmcp::model::Tool::new(tool.name, tool.description, schema)
                .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let result = match self.read(request.name.into(), arguments).await {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(why) => CallToolResult::error(vec![ContentBlock::text(why)]),
        };
        Ok(result.into())
    }
}

impl Tools {
    async fn read(&self, tool: String, arguments: Value) -> Result<String, String> {
        if self.calls.fetch_add(1, Relaxed) >= self.most_calls {
            return Err(NO_MORE_CALLS.to_owned());
        }
        let result = self.toolbox.call(&tool, arguments.clone()).await;
        let digest = CallKey::of(&result).to_string();
        self.readings.lock().push(Reading { tool, arguments, digest });
        result
    }
}

impl Reading {
    /// Whether the same call gives the same result now.
    pub async fn holds(&self, toolbox: &dyn Toolbox) -> bool {
        let result = toolbox.call(&self.tool, self.arguments.clone()).await;
        CallKey::of(&result).to_string() == self.digest
    }
}
