//! The front door: planned faults, the request log, and the choice between REST and git.

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use http::request::Parts;
use serde_json::Value;
use tokio::net::TcpListener;

use super::faults::When;
use super::state::API_PREFIX;
use super::{Hub, api};

/// One answered request. A body that is not JSON is null.
#[derive(Debug, Clone)]
pub struct Exchange {
    /// `METHOD /path`, as patterns see it.
    pub line: String,
    pub query: String,
    pub request: Value,
    pub status: u16,
    pub reply: Value,
}

pub async fn serve(listener: TcpListener, hub: Arc<Hub>) {
    let router = Router::new().fallback(answer).layer(DefaultBodyLimit::disable()).with_state(hub);
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    axum::serve(listener, router).await.expect("the server runs");
}

async fn answer(State(hub): State<Arc<Hub>>, head: Parts, body: Bytes) -> Response {
    let path = head.uri.path();
    let line = format!("{} {}", head.method, path.strip_prefix(API_PREFIX).unwrap_or(path));
    let query = head.uri.query().unwrap_or_default().to_owned();
    let request = serde_json::from_slice(&body).unwrap_or_default();

    hub.faults.pass(&line, When::Before).await;
    let response = match hub.faults.take(&line) {
        None => perform(hub.clone(), head, body).await,
        Some(fault) => {
            if fault.when == When::After {
                perform(hub.clone(), head, body).await;
            }
            fault.into_response()
        }
    };
    let (head, body) = response.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.expect("a body in memory");
    let (status, reply) = (head.status.as_u16(), serde_json::from_slice(&body).unwrap_or_default());
    let exchange = Exchange { line: line.clone(), query, request, status, reply };
    hub.log.send_modify(|log| log.push(exchange));
    hub.faults.pass(&line, When::After).await;
    Response::from_parts(head, Body::from(body))
}

async fn perform(hub: Arc<Hub>, head: Parts, body: Bytes) -> Response {
    let work = tokio::task::spawn_blocking(move || api::answer(&hub, &head, &body));
    work.await.unwrap_or_else(|_| http::StatusCode::INTERNAL_SERVER_ERROR.into_response())
}
