//! askama compiles a macro only where it is used, so this page uses those that few others do.

use askama::Template;
use axum::Router;
use axum::extract::RawQuery;
use axum::response::Html;
use axum::routing::get;
use testkit::Browser;
use web::forms::Errors;

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"
    {% import "components/ui.html" as ui %}{% import "components/form.html" as form %}
    <form action="/echo">
      {{ form::select(errors, "role", "Role", roles, "admin") }}
      {{ form::textarea(errors, "notes", "Notes", notes) }}
      {{ form::checkbox("notify", "Notify", true) }}
      {{ form::button("Save") }}
    </form>
    {% call ui::table("People") %}<tbody><tr><td>{{ name }}</td></tr></tbody>{% endcall %}
    <ol class="steps">{{ ui::step("Install", done = true) }}{{ ui::step(name) }}</ol>
    {{ ui::pagination(newer, older) }}"#
)]
struct Gallery {
    errors: Errors,
    roles: Vec<(&'static str, String)>,
    notes: &'static str,
    name: &'static str,
    newer: Option<String>,
    older: Option<String>,
}

#[tokio::test]
async fn components_keep_input_show_errors_and_leave_text_as_text() {
    let gallery = Gallery {
        errors: Errors::default().with("notes", "Too long."),
        roles: vec![("member", "Member".into()), ("admin", "Admin".into())],
        notes: "\n</textarea>",
        name: "<b>Ada",
        newer: None,
        older: Some("/echo?page=2".into()),
    };
    let router = Router::new()
        .route("/", get(Html(gallery.render().unwrap())))
        .route("/echo", get(async |RawQuery(query)| query.unwrap()));
    let mut browser = Browser::on(router, "http://localhost".parse().unwrap());

    let page = browser.open("/").await.hides("Newer");
    assert_eq!((page.error("Notes").as_deref(), page.error("Role")), (Some("Too long."), None));
    assert_eq!(page.texts("td"), ["<b>Ada"]);
    assert_eq!(page.texts("li"), ["Install Done", "<b>Ada"]);
    assert_eq!(page.link("Older").query(), Some("page=2"));

    let unchanged = "role=admin&notes=%0D%0A%3C%2Ftextarea%3E&notify=true";
    assert_eq!(browser.clone().submit("Save", &[]).await.body, unchanged);
    let entries = [("Role", "Member"), ("Notes", "hi"), ("Notify", "off")];
    assert_eq!(browser.submit("Save", &entries).await.body, "role=member&notes=hi");
}
