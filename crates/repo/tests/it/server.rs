//! A repository served over HTTP on loopback by the real `git http-backend`, and a place to mirror
//! it. The server counts what it sends and can misbehave.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io::{Seek, Write};
use std::process::Command;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use domain::{OrgId, RepoId, Sha};
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use repo::{Blob, Mirror, Mirrors, Remote};
use tempfile::TempDir;
use testkit::git::GitRepo;
use tokio::sync::oneshot;

pub const TOKEN: &str = "ghs_test_token";

pub struct Server {
    pub git: Arc<GitRepo>,
    pub remote: Remote,
    pub mirrors: TempDir,
    pub traffic: Arc<Mutex<Traffic>>,
}

#[derive(Default)]
pub struct Traffic {
    /// Each git run starts with one `GET`.
    pub runs: usize,
    pub requests: usize,
    pub bytes: usize,
    /// Statuses for the next requests.
    pub refusals: VecDeque<StatusCode>,
    stall: Option<oneshot::Sender<oneshot::Receiver<()>>>,
}

pub fn mirror_in(dir: &std::path::Path) -> Mirror {
    Mirrors::new(dir.into(), u64::MAX).get(OrgId(Default::default()), RepoId(1))
}

pub fn text_at(mirror: &Mirror, commit: &Sha, path: &str) -> String {
    match mirror.tree(commit).and_then(|tree| tree.read(path)) {
        Ok(Some(Blob::Text(text))) => text,
        other => panic!("{path} is {other:?}"),
    }
}

/// Text that does not compress away.
pub fn noise(lines: u64) -> String {
    (1..=lines).map(|n| format!("{:x}\n", n.pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15))).collect()
}

impl Server {
    pub async fn start() -> Self {
        let (git, traffic) = (Arc::new(GitRepo::init()), Arc::<Mutex<Traffic>>::default());
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.expect("a port");
        let url = format!("http://{}/acme/shop.git", listener.local_addr().expect("an address"));
        let app = Router::new().fallback(serve).with_state((git.clone(), traffic.clone()));
        tokio::spawn(axum::serve(listener, app).into_future());
        let mirrors = tempfile::tempdir().expect("a folder");
        Self { git, remote: Remote { url, token: TOKEN.into() }, mirrors, traffic }
    }

    /// The mirror as a process that has just started sees it.
    pub fn mirror(&self) -> Mirror {
        mirror_in(self.mirrors.path())
    }

    /// Commits `1`, `2`, … to the file `n`, one after another.
    pub fn commits(&self, count: usize) -> Vec<Sha> {
        let commit = |n: usize| {
            format!(
                "commit refs/heads/many\ncommitter A <a@example.com> {n} +0000\ndata 0\n\
                 M 644 inline n\ndata {}\n{n}\n",
                n.to_string().len()
            )
        };
        let script: String = (1..=count).map(commit).collect();
        run(self.git.command().args(["fast-import", "--quiet"]), script.as_bytes());
        let ids = self.git.git(&["rev-list", "--reverse", "many"]);
        ids.lines().map(|id| id.parse().expect("an id")).collect()
    }

    /// The traffic since the last call.
    pub fn take_traffic(&self) -> Traffic {
        std::mem::take(&mut self.traffic.lock())
    }

    /// Sends half of the next pack and no more. The answer comes once that half is on its way,
    /// and is itself a channel that closes when the client hangs up.
    pub fn stall(&self) -> oneshot::Receiver<oneshot::Receiver<()>> {
        let (stalled, answer) = oneshot::channel();
        self.traffic.lock().stall = Some(stalled);
        answer
    }
}

async fn serve(
    State((git, traffic)): State<(Arc<GitRepo>, Arc<Mutex<Traffic>>)>,
    method: Method,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let mut traffic = traffic.lock();
    traffic.requests += 1;
    traffic.runs += usize::from(method == Method::GET);
    let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}")));
    let is_stranger = headers.get(header::AUTHORIZATION).is_none_or(|sent| *sent != basic);
    if let Some(status) =
        traffic.refusals.pop_front().or(is_stranger.then_some(StatusCode::UNAUTHORIZED))
    {
        return (
            status,
            [(header::LOCATION, "/elsewhere/info/refs?service=git-upload-pack")],
            basic,
        )
            .into_response();
    }

    let is_compressed = headers.contains_key(header::CONTENT_ENCODING);
    let mut backend = git.command();
    backend.args(["-c", "uploadpack.allowAnySHA1InWant", "http-backend"]);
    backend.env("GIT_PROJECT_ROOT", git.path()).env("GIT_HTTP_EXPORT_ALL", "1");
    backend.env("REQUEST_METHOD", method.as_str()).env("QUERY_STRING", "service=git-upload-pack");
    backend.env("CONTENT_TYPE", "application/x-git-upload-pack-request");
    backend.env("HTTP_CONTENT_ENCODING", if is_compressed { "gzip" } else { "" });
    backend.env("GIT_PROTOCOL", headers["git-protocol"].to_str().expect("ASCII"));
    let (path, kind) = match method {
        Method::GET => ("/info/refs", "application/x-git-upload-pack-advertisement"),
        _ => ("/git-upload-pack", "application/x-git-upload-pack-result"),
    };
    let output = run(backend.env("PATH_INFO", path), &body);
    let headers_end = output.windows(4).position(|it| it == b"\r\n\r\n").expect("CGI headers");
    let reply = Bytes::from(output).slice(headers_end + 4..);
    traffic.bytes += reply.len();

    let has_pack = reply.windows(8).any(|it| it == b"packfile");
    let body = match traffic.stall.take_if(|_| has_pack) {
        Some(stalled) => half_of(reply, stalled),
        None => reply.into(),
    };
    ([(header::CONTENT_TYPE, kind)], body).into_response()
}

fn half_of(reply: Bytes, stalled: oneshot::Sender<oneshot::Receiver<()>>) -> Body {
    let silence = stream::once(async {
        let (_connected, hung_up) = oneshot::channel();
        stalled.send(hung_up).expect("the test is waiting");
        std::future::pending().await
    });
    Body::from_stream(
        stream::iter([Ok::<_, Infallible>(reply.slice(..reply.len() / 2))]).chain(silence),
    )
}

fn run(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let mut stdin = tempfile::tempfile().expect("a file");
    stdin.write_all(input).and_then(|()| stdin.rewind()).expect("room for the input");
    command.stdin(stdin).output().expect("git runs").stdout
}
