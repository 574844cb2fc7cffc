//! What every server role shares: the probes, the listener, and stopping on a signal.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use axum::serve::ListenerExt;
use prometheus::{IntGauge, Registry, TextEncoder};
use store::{Db, jobs};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// How long a request in flight may hold up a shutdown.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Clone)]
struct Probes {
    db: Db,
    registry: Registry,
    queue_depth: IntGauge,
}

pub fn probes(db: &Db, registry: &Registry) -> anyhow::Result<Router> {
    let queue_depth = IntGauge::new("queue_depth", "Jobs that are due and wait for a worker.")?;
    registry.register(Box::new(queue_depth.clone()))?;
    Ok(Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .with_state(Probes { db: db.clone(), registry: registry.clone(), queue_depth }))
}

async fn ready(State(probes): State<Probes>) -> impl IntoResponse {
    match probes.db.ping().await {
        Ok(()) => (StatusCode::OK, "ok\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the database is unreachable\n"),
    }
}

async fn metrics(State(probes): State<Probes>) -> Result<impl IntoResponse, StatusCode> {
    match jobs::depth(&probes.db).await {
        Ok(depth) => probes.queue_depth.set(depth),
        Err(error) => tracing::warn!(%error, "could not measure the queue"),
    }
    let text = TextEncoder::new().encode_to_string(&probes.registry.gather());
    let text = text.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], text))
}

pub async fn listen(address: SocketAddr) -> anyhow::Result<TcpListener> {
    let listener = TcpListener::bind(address).await;
    listener.with_context(|| format!("cannot listen on {address}; choose another with `listen`"))
}

pub async fn serve(
    listener: TcpListener,
    router: Router,
    shutdown: CancellationToken,
) -> anyhow::Result<()> {
    tracing::info!(address = %listener.local_addr()?, "listening");
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let service = router.into_make_service_with_connect_info::<SocketAddr>();
    let serving =
        axum::serve(listener, service).with_graceful_shutdown(shutdown.clone().cancelled_owned());
    let overdue = async {
        shutdown.cancelled().await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        served = serving => Ok(served?),
        () = overdue => Ok(()),
    }
}

/// Cancelled by SIGTERM or Ctrl-C.
pub fn shutdown_signal() -> anyhow::Result<CancellationToken> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let shutdown = CancellationToken::new();
    let on_signal = shutdown.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        on_signal.cancel();
    });
    Ok(shutdown)
}
