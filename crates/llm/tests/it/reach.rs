//! Addresses that a tenant typed. Every address here is a listener of the test's own.

use domain::FailureKind;
use llm::{Provider, Reach};
use serde_json::json;
use testkit::{ModelReply, ScriptedModel};

use crate::reviewer::{always, ask, client, meter};

#[tokio::test]
async fn a_name_that_resolves_to_a_private_address_is_never_connected_to() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("https://localhost:{}/v1", listener.local_addr().unwrap().port());
    let scripted = ScriptedModel::start().await.provider();
    let provider = Provider { base_url: url.parse().ok(), reach: Reach::Public, ..scripted };

    let checked = client().check(&provider).await.unwrap_err();
    let called = ask(&meter(provider, json!({}))).await.unwrap_err();

    for failure in [checked, called] {
        assert_eq!(failure.reason, FailureKind::Settings);
        assert!(failure.message.contains("not a public address"), "{failure}");
    }
    assert!(listener.accept().is_err());
}

#[tokio::test]
async fn a_redirect_is_never_followed() {
    let elsewhere = ScriptedModel::start().await;
    let headers = vec![("location", format!("{}/chat/completions", elsewhere.url()))];
    let model = always(ModelReply::Raw { status: 307, headers, body: String::new() }).await;

    let failure = ask(&meter(model.provider(), json!({}))).await.unwrap_err();

    assert!(failure.message.contains("redirect"), "{failure}");
    assert!(elsewhere.requests().is_empty());
}
