//! Failures and delays that a test plans for coming requests.

use axum::response::{IntoResponse, Response};
use http::{HeaderMap, HeaderName, StatusCode};
use parking_lot::Mutex;
use regex::Regex;
use serde_json::{Value, json};
use tokio_util::sync::{CancellationToken, DropGuard};

/// A reply in place of the true one. By default it is given once, and the request is not done.
#[derive(Clone)]
pub struct Fault {
    status: StatusCode,
    headers: HeaderMap,
    body: Value,
    times: usize,
    pub(super) when: When,
}

#[derive(Clone, Copy, PartialEq)]
pub enum When {
    Before,
    After,
}

impl Fault {
    pub fn status(status: u16) -> Self {
        let status = StatusCode::from_u16(status).expect("an HTTP status");
        let body = json!({ "message": status.canonical_reason() });
        Self { status, headers: HeaderMap::new(), body, times: 1, when: When::Before }
    }

    /// The secondary rate limit, as a 403.
    pub fn rate_limit(retry_after_seconds: u64) -> Self {
        let message = "You have exceeded a secondary rate limit.";
        Self::status(403)
            .body(json!({ "message": message }))
            .header("retry-after", retry_after_seconds)
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        let value = value.to_string().parse().expect("a header value");
        self.headers.insert(HeaderName::from_static(name), value);
        self
    }

    pub fn body(self, body: Value) -> Self {
        Self { body, ..self }
    }

    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    /// Until [`super::FakeGithub::recover`].
    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    /// The request takes effect, and only its reply is lost.
    pub fn after_doing_it(self) -> Self {
        Self { when: When::After, ..self }
    }
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        (self.status, self.headers, axum::Json(self.body)).into_response()
    }
}

/// One request, kept waiting until this is released or dropped.
#[must_use]
pub struct Hold {
    arrived: CancellationToken,
    _release: DropGuard,
}

impl Hold {
    pub async fn arrived(&self) {
        crate::soon(self.arrived.cancelled()).await;
    }

    pub fn release(self) {}
}

struct Gate {
    pattern: Regex,
    when: When,
    arrived: CancellationToken,
    released: CancellationToken,
}

#[derive(Default)]
pub struct Faults {
    failures: Mutex<Vec<(Regex, Fault)>>,
    gates: Mutex<Vec<Gate>>,
}

impl Faults {
    pub fn fail(&self, text: &str, fault: Fault) {
        self.failures.lock().push((pattern(text), fault));
    }

    pub fn clear(&self) {
        self.failures.lock().clear();
    }

    pub fn hold(&self, text: &str, when: When) -> Hold {
        let (arrived, released) = (CancellationToken::new(), CancellationToken::new());
        let hold = Hold { arrived: arrived.clone(), _release: released.clone().drop_guard() };
        self.gates.lock().push(Gate { pattern: pattern(text), when, arrived, released });
        hold
    }

    pub fn take(&self, line: &str) -> Option<Fault> {
        let mut failures = self.failures.lock();
        let (_, fault) = failures
            .iter_mut()
            .find(|(pattern, fault)| fault.times > 0 && pattern.is_match(line))?;
        fault.times -= 1;
        Some(fault.clone())
    }

    pub async fn pass(&self, line: &str, when: When) {
        let catches = |gate: &mut Gate| {
            gate.when == when && !gate.released.is_cancelled() && gate.pattern.is_match(line)
        };
        let gate = self.gates.lock().extract_if(.., catches).next();
        if let Some(gate) = gate {
            gate.arrived.cancel();
            gate.released.cancelled().await;
        }
    }
}

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a regular expression")
}
