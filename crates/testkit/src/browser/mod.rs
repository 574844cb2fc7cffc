//! A browser without JavaScript, for tests that use pages as a person would.
//!
//! It finds links, buttons and fields by the words that a person sees, and panics with the page's
//! text when they are not there. It never leaves loopback.

mod html;
mod page;

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use axum::Router;
use axum::body::Body;
use axum::extract::ConnectInfo;
use http::header::{CONTENT_TYPE, COOKIE, HOST, LOCATION, ORIGIN, REFERER, SET_COOKIE};
use http::{HeaderMap, Method, Request, Response};
use http_body_util::BodyExt;
use tower::ServiceExt;
use url::{Host, Position, Url};

pub use page::Page;

/// A clone has the same cookies at first, like a second tab that then goes its own way.
#[derive(Clone)]
pub struct Browser {
    base: Url,
    /// Answers for the base URL's origin, in place of the network.
    router: Option<Router>,
    page: Option<Page>,
    /// By name. Like a real browser's, they go to every port.
    pub cookies: BTreeMap<String, String>,
    /// Sent with every request, over the browser's own.
    pub headers: HeaderMap,
    /// The peer's address, as a router sees it.
    pub ip: IpAddr,
}

impl Browser {
    /// For a server that is listening.
    pub fn at(base: Url) -> Self {
        let (cookies, headers) = Default::default();
        Self { base, router: None, page: None, cookies, headers, ip: Ipv4Addr::LOCALHOST.into() }
    }

    pub fn on(router: Router, base: Url) -> Self {
        Self { router: Some(router), ..Self::at(base) }
    }

    /// The page that it is on.
    pub fn page(&self) -> &Page {
        self.page.as_ref().expect("no page is open")
    }

    /// Takes a path or a URL.
    pub async fn open(&mut self, target: &str) -> &Page {
        self.go(Method::GET, self.resolve(target), String::new()).await
    }

    pub async fn follow(&mut self, link: &str) -> &Page {
        self.go(Method::GET, self.page().link(link), String::new()).await
    }

    /// Fills in fields by their labels, and presses a button. A checkbox takes `on` or `off`, a
    /// radio button `on`, and a select an option's text. A hidden field goes by its name.
    pub async fn submit(&mut self, button: &str, entries: &[(&str, &str)]) -> &Page {
        let (method, mut url, fields) = self.page().submission(button, entries);
        let mut body = encode(&fields);
        if method == Method::GET {
            url.set_query(Some(&std::mem::take(&mut body)));
        }
        self.go(method, url, body).await
    }

    /// Posts fields by name, with no form.
    pub async fn post(&mut self, target: &str, fields: &[(&str, &str)]) -> &Page {
        self.go(Method::POST, self.resolve(target), encode(fields)).await
    }

    /// One request, as a script would make it: it follows no redirect, and the page stays open.
    pub async fn fetch(&mut self, method: Method, target: &str, fields: &[(&str, &str)]) -> Page {
        self.exchange(method, self.resolve(target), encode(fields)).await
    }

    /// Stops at a redirect that would leave loopback.
    async fn go(&mut self, method: Method, url: Url, body: String) -> &Page {
        let mut page = self.exchange(method, url, body).await;
        for _ in 0..20 {
            let location = page.header(LOCATION.as_str()).filter(|_| page.status.is_redirection());
            match location.map(|location| page.url.join(location).expect("a valid Location")) {
                Some(url) if self.is_routed(&url) || is_loopback(&url) => {
                    page = self.exchange(Method::GET, url, String::new()).await;
                }
                _ => return self.page.insert(page),
            }
        }
        panic!("the redirects at {} do not end", page.url)
    }

    async fn exchange(&mut self, method: Method, url: Url, body: String) -> Page {
        let mut request = self.request(method, &url, body);
        let (parts, body) = match self.router.clone().filter(|_| self.is_routed(&url)) {
            Some(router) => {
                let target = &url[Position::BeforePath..Position::AfterQuery];
                *request.uri_mut() = target.parse().expect("a valid path");
                request.extensions_mut().insert(ConnectInfo(SocketAddr::new(self.ip, 50_000)));
                let Ok(response) = router.oneshot(request).await;
                response.into_parts()
            }
            None => over_loopback(&url, request).await.into_parts(),
        };
        self.keep_cookies(&parts.headers);
        let body = body.collect().await.expect("a whole body").to_bytes();
        let body = String::from_utf8_lossy(&body).into_owned();
        Page { url, status: parts.status, headers: parts.headers, body }
    }

    fn request(&self, method: Method, url: &Url, body: String) -> Request<String> {
        let from = self.page.as_ref().map_or(&self.base, |page| &page.url);
        let mut request = Request::builder()
            .method(&method)
            .uri(&url[..Position::AfterQuery])
            .header(HOST, &url[Position::BeforeHost..Position::AfterPort]);
        if method == Method::POST {
            request = request
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                .header(ORIGIN, from.origin().ascii_serialization())
                .header(REFERER, from.as_str());
        }
        if !self.cookies.is_empty() {
            let pairs: Vec<_> =
                self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
            request = request.header(COOKIE, pairs.join("; "));
        }
        let mut request = request.body(body).expect("a valid request");
        request.headers_mut().extend(self.headers.clone());
        request
    }

    fn keep_cookies(&mut self, headers: &HeaderMap) {
        for line in headers.get_all(SET_COOKIE) {
            let pair = line.to_str().ok().and_then(|line| line.split(';').next()?.split_once('='));
            match pair.expect("a valid cookie") {
                (name, "") => self.cookies.remove(name),
                (name, value) => self.cookies.insert(name.to_owned(), value.to_owned()),
            };
        }
    }

    fn resolve(&self, target: &str) -> Url {
        self.base.join(target).expect("a path or a URL")
    }

    fn is_routed(&self, url: &Url) -> bool {
        self.router.is_some() && url.origin() == self.base.origin()
    }
}

async fn over_loopback(url: &Url, request: Request<String>) -> Response<Body> {
    assert!(is_loopback(url), "a test may not reach {url}");
    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .redirect(reqwest::redirect::Policy::none());
    let request = request.try_into().expect("a valid request");
    let response = client.build().expect("a client").execute(request).await;
    Response::from(response.unwrap_or_else(|error| panic!("{error:?}"))).map(Body::new)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(ip)) => ip.is_loopback(),
        Some(Host::Ipv6(ip)) => ip.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

fn encode<T: serde::Serialize>(fields: &[(T, T)]) -> String {
    serde_urlencoded::to_string(fields).expect("text can be encoded")
}
