use axum::http::Method;
use testkit::{Browser, TestConsole};
use web::paths;

use crate::steps::*;

#[tokio::test]
async fn pages_errors_and_files_all_carry_the_security_headers() {
    let url = "https://reviews.example".parse().unwrap();
    let site = TestConsole::start_with(|config| config.public_url = url).await;
    let github = site.github.client().page([]).origin().ascii_serialization();
    let policy = format!(
        "default-src 'self'; object-src 'none'; base-uri 'none'; frame-ancestors 'none'; \
         form-action 'self' {github} https://checkout.stripe.com https://billing.stripe.com"
    );
    for path in ["/", paths::ACCOUNT, paths::SIGN_OUT, "/nothing", "/static/console.css"] {
        let page = site.browser().fetch(Method::GET, path, &[]).await;
        for (name, value) in [
            ("content-security-policy", policy.as_str()),
            ("strict-transport-security", "max-age=31536000; includeSubDomains"),
            ("x-content-type-options", "nosniff"),
            ("referrer-policy", "same-origin"),
        ] {
            assert_eq!(page.header(name), Some(value), "{path}");
        }
    }
}

#[tokio::test]
async fn only_a_local_path_is_returned_to() {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await.browser;
    for (next, expected) in [
        ("/o/acme/reviews?state=failed", "/o/acme/reviews?state=failed"),
        ("//elsewhere.example", "/"),
        ("/\\elsewhere.example", "/"),
        ("/\t/elsewhere.example", "/"),
        ("https://elsewhere.example/", "/"),
        ("http://localhost:8080/account", "/"),
        ("javascript:alert(1)", "/"),
        ("/a\r\nSet-Cookie: a=b", "/"),
    ] {
        let target = format!(
            "{}?{}",
            paths::SIGN_IN,
            serde_urlencoded::to_string([("next", next)]).unwrap()
        );
        let credentials = [("email", ADA), ("password", PASSWORD)];
        assert_eq!(ada.fetch(Method::GET, &target, &[]).await.header("location"), Some(expected));
        assert_eq!(
            ada.fetch(Method::POST, &target, &credentials).await.header("location"),
            Some(expected)
        );
    }
}

#[tokio::test]
async fn a_form_may_hold_one_mebibyte_and_no_more() {
    let site = TestConsole::start().await;
    for (bytes, words) in [(1 << 20, "Enter an address"), ((1 << 20) + 1, "at most 1 MiB")] {
        let email = "a".repeat(bytes - "email=".len());
        site.browser().post(paths::SIGN_UP, &[("email", &email)]).await.shows(words);
    }
}

#[tokio::test]
async fn a_file_is_kept_for_good_only_under_its_own_version() {
    let site = TestConsole::start().await;
    let mut browser = site.browser();
    let front = browser.open("/").await.body.clone();
    let stylesheet =
        front.split('"').find(|part| part.starts_with("/static/console.css?")).unwrap();

    let page = browser.open(stylesheet).await;
    assert_eq!(page.header("content-type"), Some("text/css"));
    assert_eq!(page.header("cache-control"), Some("public, max-age=31536000, immutable"));
    assert_eq!(
        browser.open("/static/console.css?0").await.header("cache-control"),
        Some("no-cache")
    );
    assert_eq!(browser.open("/static/..%2FCargo.toml").await.status, 404);
}

#[tokio::test]
async fn a_fault_of_ours_gets_a_page_that_keeps_its_cause_to_itself() {
    let site = TestConsole::start().await;
    site.execute("DROP TABLE workspace").await;
    let mut browser = site.browser();
    assert_eq!(
        browser.open("/").await.shows("Something broke on our side").hides("workspace").status,
        500
    );
}

#[tokio::test]
async fn the_console_works_over_a_real_socket() {
    let (site, _server) = TestConsole::serve().await;
    site.person("ada").await;
    let mut browser = Browser::at(site.console.config.public_url.clone());
    sign_in(&mut browser, ADA, PASSWORD).await.shows("Welcome");
}
