use std::fs;
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;

use crate::{plumbline, run};

#[tokio::test]
async fn secrets_are_made_once_and_follow_a_new_key_and_a_database_that_moves() {
    let home = TempDir::new().unwrap();
    let path = |name| home.path().join("secrets").join(name);
    let read = |name| fs::read_to_string(path(name)).unwrap().trim().to_owned();
    let provision = async |url| {
        run(plumbline(home.path())
            .args(["provision", "secrets"])
            .env("PLUMBLINE_DATABASE_URL", url))
        .await
    };
    assert!(provision("").await.err.contains("set PLUMBLINE_DATABASE_URL"));

    assert_eq!(provision("postgres://own@first/db").await.code, 0);
    let (master, hooks) = (read("master/master_key"), read("ingest/webhook_key"));
    let web = read("web/database_url");
    assert_eq!(web, format!("postgres://plumbline_web:{}@first/db", read("owner/web_password")));
    assert_ne!(read("owner/web_password"), read("owner/password"));
    assert_eq!(
        fs::metadata(path("master/master_key")).unwrap().permissions().mode() & 0o777,
        0o600
    );

    let keys = format!("{}\r\n{master}", "7".repeat(64));
    fs::write(path("master/master_key"), &keys).unwrap();
    assert_eq!(provision("postgres://own:given@second/db").await.code, 0);
    assert_eq!(read("master/master_key"), keys);
    assert!(read("ingest/webhook_key").ends_with(&format!(",{hooks}")));
    assert_eq!(read("web/database_url"), web.replace("first", "second"));
    assert_eq!(read("owner/database_url"), "postgres://own:given@second/db");

    fs::remove_file(path("master/master_key")).unwrap();
    assert!(provision("postgres://own@first/db").await.err.contains("put it back"));
}

#[tokio::test]
async fn a_bad_variable_is_named() {
    let home = TempDir::new().unwrap();
    for (variables, said) in [
        (&[("PLUMBLINE_PUBLIC_URL", "reviews.example.com")][..], "PLUMBLINE_PUBLIC_URL is not"),
        (&[("PLUMBLINE_PUBLIC_URL", "http://reviews.example.com")], "use https"),
        (&[("PLUMBLINE_TRUSTED_PROXIES", "10.0.0.0/8, all")], "PLUMBLINE_TRUSTED_PROXIES is not"),
        (&[("PLUMBLINE_STRIPE_PRICE", "price_1")], "billing needs PLUMBLINE_TERMS_URL"),
        (&[("PLUMBLINE_MASTER_KEY", "hunter2"), ("PLUMBLINE_MASTER_KEY_FILE", "k")], "not both"),
        (
            &[("OTEL_EXPORTER_OTLP_ENDPOINT", "collector:4318")],
            "OTEL_EXPORTER_OTLP_ENDPOINT should",
        ),
    ] {
        let ran = run(plumbline(home.path()).arg("web").envs(variables.iter().copied())).await;
        assert!(ran.err.contains(said) && !ran.err.contains("hunter2"), "{ran:#?}");
    }
}
