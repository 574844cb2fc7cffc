//! One plain page for every step, and the way back to the product.

use askama::Template;
use axum::response::{Html, IntoResponse, Response};
use http::StatusCode;
use url::Url;

use crate::github::api::call::Call;

#[derive(Default, Template)]
#[template(
    ext = "html",
    source = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>{{ title }} · GitHub stand-in</title>
<link rel="icon" href="data:,">
<style>body { font: 1rem/1.5 system-ui; max-width: 36rem; margin: 3rem auto; padding: 0 1rem }
button { font: inherit; padding: .4rem 1rem; margin: .3rem 0 }</style>
<main>
<p>This is a stand-in for GitHub, on this machine.</p>
<h1>{{ title }}</h1>
{% for line in lines %}<p>{{ line }}</p>{% endfor %}
{% for button in buttons %}<form method="post" action="{{ action }}">
{% for (name, value) in button.fields %}<input type="hidden" name="{{ name }}" value="{{ value }}">{% endfor %}
<button>{{ button.label }}</button></form>{% endfor %}
</main>
</html>"#
)]
struct Page<'a> {
    title: &'a str,
    lines: &'a [String],
    action: String,
    buttons: &'a [Button],
}

/// Posts its fields to the page's own address.
pub struct Button {
    pub label: String,
    pub fields: Vec<(&'static str, String)>,
}

pub fn ask(call: &Call, title: &str, lines: &[String], buttons: &[Button]) -> Response {
    render(&Page { title, lines, action: call.head.uri.to_string(), buttons })
}

pub fn tell(title: &str, lines: &[String]) -> Response {
    render(&Page { title, lines, ..Page::default() })
}

pub fn refuse(status: StatusCode, why: &str) -> Response {
    (status, tell(why, &[])).into_response()
}

/// Sends the browser to `url` with these parameters, and with the `state` that it came with.
pub fn send_back(call: &Call, mut url: Url, parameters: &[(&str, &str)]) -> Response {
    let state = call.query::<String>("state").map(|state| ("state", state));
    url.query_pairs_mut().extend_pairs(parameters).extend_pairs(state);
    (StatusCode::FOUND, [("location", url.as_str())]).into_response()
}

fn render(page: &Page) -> Response {
    Html(page.render().expect("a page of plain values")).into_response()
}
