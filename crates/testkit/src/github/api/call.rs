//! A request, and the ways to answer it: JSON, a page of a list, a redirect or a refusal.

use std::str::FromStr;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::request::Parts;
use http::{HeaderMap, Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::{Url, form_urlencoded};

use crate::github::fields::Fields;
use crate::github::state::Site;

const MAX_BODY_BYTES: usize = 65_536;

pub type Answer = Result<Reply, Refusal>;

pub struct Call<'a> {
    pub site: &'a Site,
    pub head: &'a Parts,
    pub body: &'a [u8],
}

impl Call<'_> {
    pub fn method(&self) -> &str {
        self.head.method.as_str()
    }

    pub fn header(&self, name: &str) -> &str {
        self.head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn bearer(&self) -> &str {
        self.header("authorization").strip_prefix("Bearer ").unwrap_or_default()
    }

    pub fn query<T: FromStr>(&self, name: &str) -> Option<T> {
        self.pairs().find(|(key, _)| key == name)?.1.parse().ok()
    }

    /// A field of a posted form.
    pub fn field(&self, name: &str) -> Option<String> {
        form_urlencoded::parse(self.body)
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.into())
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        let value: Value = serde_json::from_slice(self.body)
            .map_err(|_| Refusal::new(400, "Problems parsing JSON"))?;
        T::deserialize(value)
            .map_err(|error| Refusal::new(422, format!("Invalid request. {error}")))
    }

    pub fn check_headers(&self) -> Result<(), Refusal> {
        if self.header("user-agent").is_empty() {
            return Err(Refusal::new(403, "Please make sure your request has a User-Agent header"));
        }
        match self.header("x-github-api-version") {
            "" | "2022-11-28" => Ok(()),
            _ => Err(Refusal::new(400, "The API version is not supported")),
        }
    }

    pub fn page<T>(&self, items: impl Iterator<Item = T>, json: impl Fn(T) -> Value) -> Reply {
        let size = self.query("per_page").unwrap_or(30usize).clamp(1, 100);
        let page = self.query("page").unwrap_or(1usize).max(1);
        let items: Vec<_> = items.collect();
        let (total, last) = (items.len(), items.len().div_ceil(size));
        let shown = items.into_iter().skip((page - 1) * size).take(size).map(json).collect();
        let links: Vec<_> = [("prev", page - 1), ("next", page + 1), ("last", last)]
            .into_iter()
            .filter(|&(_, to)| to != page && (1..=last).contains(&to))
            .map(|(relation, to)| format!("<{}>; rel=\"{relation}\"", self.page_url(to)))
            .collect();
        let reply = Reply { total, ..Reply::ok(shown) };
        if links.is_empty() { reply } else { reply.header("link", &links.join(", ")) }
    }

    fn page_url(&self, page: usize) -> Url {
        let mut url = Url::parse(&(self.site.web.clone() + self.head.uri.path())).expect("a URL");
        let others = self.pairs().filter(|(key, _)| key != "page");
        url.query_pairs_mut().extend_pairs(others).append_pair("page", &page.to_string());
        url
    }

    fn pairs(&self) -> form_urlencoded::Parse<'_> {
        form_urlencoded::parse(self.head.uri.query().unwrap_or_default().as_bytes())
    }
}

pub fn id<T: FromStr>(segment: &str) -> Result<T, Refusal> {
    segment.parse().map_err(|_| Refusal::not_found())
}

/// What is wrong with the text of a comment or review. The limit is counted in bytes.
pub fn body_problem(body: &str) -> Option<&'static str> {
    if body.trim().is_empty() {
        Some("Body can't be blank")
    } else {
        (body.len() > MAX_BODY_BYTES).then_some("Body is too long (maximum is 65536 characters)")
    }
}

pub struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    pub body: Value,
    /// The length of the list that `body` is a page of.
    total: usize,
}

impl Reply {
    pub fn ok(body: Value) -> Self {
        Self { status: StatusCode::OK, headers: HeaderMap::new(), body, total: 0 }
    }

    pub fn created(body: Value) -> Self {
        Self { status: StatusCode::CREATED, ..Self::ok(body) }
    }

    pub fn nothing() -> Self {
        Self { status: StatusCode::NO_CONTENT, ..Self::ok(Value::Null) }
    }

    /// Sends a call under a repository's former name to its id.
    pub fn moved(call: &Call, repository: &str) -> Self {
        let uri = call.head.uri.to_string();
        let (path, query) = uri.split_at(uri.find('?').unwrap_or(uri.len()));
        let rest: String = path.split('/').skip(6).flat_map(|segment| ["/", segment]).collect();
        let url = format!("{}/repositories/{repository}{rest}{query}", call.site.api);
        let status = match call.head.method {
            Method::GET => StatusCode::MOVED_PERMANENTLY,
            _ => StatusCode::TEMPORARY_REDIRECT,
        };
        let body = json!({ "message": "Moved Permanently", "url": url });
        Self { status, ..Self::ok(body) }.header("location", &url)
    }

    /// Wraps a page in an object that has the total.
    pub fn within(self, name: &str) -> Self {
        Self { body: json!({ "total_count": self.total, name: self.body }), ..self }
    }

    /// An ETag covers the body and the credentials, but not the links to other pages.
    pub fn conditional(self, call: &Call) -> Response {
        if call.method() != "GET" || self.status != StatusCode::OK {
            return self.into_response();
        }
        let digest = Sha256::digest(format!("{}{}", call.bearer(), self.body));
        let etag = format!("W/\"{}\"", hex::encode(digest));
        if call.header("if-none-match") == etag {
            return (StatusCode::NOT_MODIFIED, [("etag", etag)]).into_response();
        }
        self.header("etag", &etag).into_response()
    }

    fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(name, value.parse().expect("a header value"));
        self
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        if self.status == StatusCode::NO_CONTENT {
            return self.status.into_response();
        }
        (self.status, self.headers, Json(self.body)).into_response()
    }
}

pub struct Refusal(Box<Reply>);

impl Refusal {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        let docs = "https://docs.github.com/rest";
        let body = json!({ "message": message.into(), "documentation_url": docs });
        let status = StatusCode::from_u16(status).expect("an HTTP status");
        Self(Box::new(Reply { status, ..Reply::ok(body) }))
    }

    pub fn not_found() -> Self {
        Self::new(404, "Not Found")
    }

    pub fn not_modelled() -> Self {
        Self::new(501, "The stand-in does not have this route")
    }

    /// The 422 of reviews, whose errors are strings.
    pub fn unprocessable(problem: &str) -> Self {
        Self::new(422, "Unprocessable Entity").errors(json!([problem]))
    }

    /// The 422 of everything else, whose errors are objects.
    pub fn invalid(field: &str, problem: &str) -> Self {
        let error = json!({ "code": "custom", "field": field, "message": problem });
        Self::new(422, "Validation Failed").errors(json!([error]))
    }

    pub fn header(self, name: &'static str, value: &str) -> Self {
        Self(Box::new(self.0.header(name, value)))
    }

    fn errors(mut self, errors: Value) -> Self {
        self.0.body = self.0.body.take().fill("errors", errors);
        self
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        self.0.into_response()
    }
}
