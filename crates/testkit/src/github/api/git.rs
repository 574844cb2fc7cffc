//! Fetching over smart HTTP, with an installation token as the password.

use axum::body::Body;
use axum::response::Response;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::request::Parts;

use super::auth;
use super::call::{Call, Refusal};
use crate::github::Hub;
use crate::github::state::Level;

pub fn answer(hub: &Hub, head: &Parts, body: &[u8]) -> Result<Response, Refusal> {
    let call = Call { site: &hub.site, head, body };
    let (name, route) = ["/info/refs", "/git-upload-pack"]
        .into_iter()
        .find_map(|route| Some((head.uri.path().strip_suffix(route)?, route)))
        .ok_or_else(Refusal::not_found)?;
    let git = {
        let state = hub.state.lock();
        let token = auth::token(&state, call.site, &password(&call).unwrap_or_default())
            .map_err(|refusal| refusal.header("www-authenticate", "Basic realm=\"GitHub\""))?;
        let repo = state.repo_named(name[1..].trim_end_matches(".git"));
        let readable = token.permissions.allow("contents", Level::Read);
        let repo = repo.filter(|repo| readable && token.reaches(repo));
        repo.ok_or_else(|| Refusal::new(404, "Repository not found."))?.git.clone()
    };
    let variables = [
        ("PATH_INFO", route),
        ("REQUEST_METHOD", call.method()),
        ("QUERY_STRING", head.uri.query().unwrap_or_default()),
        ("CONTENT_TYPE", call.header("content-type")),
        ("HTTP_CONTENT_ENCODING", call.header("content-encoding")),
        ("GIT_PROTOCOL", call.header("git-protocol")),
    ];
    Ok(from_cgi(git.serve(&variables, body)))
}

fn password(call: &Call) -> Option<String> {
    let (scheme, encoded) = call.header("authorization").split_once(' ')?;
    let decoded = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    let password = decoded.strip_prefix("x-access-token:")?;
    scheme.eq_ignore_ascii_case("basic").then(|| password.to_owned())
}

fn from_cgi(mut output: Vec<u8>) -> Response {
    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").expect("CGI headers");
    let body = output.split_off(end + 4);
    let mut response = Response::builder();
    for (name, value) in
        String::from_utf8_lossy(&output).lines().filter_map(|line| line.split_once(": "))
    {
        response = match name {
            "Status" => response.status(&value[..3]),
            _ => response.header(name, value),
        };
    }
    response.body(Body::from(body)).expect("valid CGI headers")
}
