use axum::body::Body;
use http::{Request, StatusCode};
use serde_json::json;
use testkit::Webhook;

use crate::world::fixtures::*;
use crate::world::{ACME_SECRET, GLOBEX_SECRET, Seen, WEBHOOKS, World};

async fn send(world: &World, webhook: &Webhook, secret: &str) -> StatusCode {
    world.send(webhook.request(WEBHOOKS, secret)).await.0
}

#[tokio::test]
async fn a_wrong_or_missing_signature_gets_401_and_does_not_use_the_delivery_up() {
    let world = World::start().await;
    let pr = world.open_clean();
    let webhook = world.github.take_webhooks().remove(0);
    let mut unsigned = webhook.request(WEBHOOKS, ACME_SECRET);
    unsigned.headers_mut().remove("x-hub-signature-256");
    assert_eq!(world.send(unsigned).await.0, 401);
    for secret in ["wrong", "", GLOBEX_SECRET] {
        assert_eq!(send(&world, &webhook, secret).await, 401, "{secret:?}");
    }
    world.run_jobs().await;
    assert_eq!(pr.conclusion(), "none");

    assert_eq!(send(&world, &webhook, ACME_SECRET).await, 202);
    world.run_jobs().await;
    assert_eq!(pr.conclusion(), "success");
}

#[tokio::test]
async fn an_organization_with_no_secret_admits_nothing() {
    let world = World::start().await;
    world.github.create_repo("initech/shop", SHOP).open_pull([README]);
    let webhook = world.github.take_webhooks().pop().unwrap();
    for secret in ["", ACME_SECRET] {
        assert_eq!(send(&world, &webhook, secret).await, 401);
    }
}

#[tokio::test]
async fn organizations_that_share_an_app_are_kept_apart() {
    let world = World::start().await;
    let theirs = world.github.create_repo("globex/shop", SHOP).open_pull([README]);
    world.run_jobs().await;
    world.run_later().await;
    assert_eq!((&*theirs.conclusion(), theirs.checks().len()), ("success", 1));
    assert_eq!(world.audit().await, [""; 0]);
}

#[tokio::test]
async fn a_delivery_counts_once() {
    let world = World::start().await;
    let pr = world.open_clean();
    world.run_jobs().await;
    pr.rerun_check(testkit::FakeGithub::MEMBER);
    let webhook = world.github.take_webhooks().remove(0);
    let again = || send(&world, &webhook, ACME_SECRET);
    assert_eq!(tokio::join!(again(), again()), (StatusCode::ACCEPTED, StatusCode::ACCEPTED));
    world.run_jobs().await;
    again().await;
    world.run_jobs().await;
    assert_eq!(world.readings(), 2);
}

#[tokio::test]
async fn what_we_do_not_know_is_accepted_and_ignored() {
    let world = World::start().await;
    let pr = world.open_clean();
    let mut opened = world.github.take_webhooks().remove(0);
    opened.payload["sender"]["email"] = json!(null);
    let mut stacked = Webhook { delivery: uuid::Uuid::new_v4(), ..opened.clone() };
    stacked.payload["action"] = json!("stacked");
    let ping =
        Webhook { event: "ping".into(), payload: json!({ "zen": "Calm." }), ..stacked.clone() };
    for webhook in [stacked, ping] {
        assert_eq!(send(&world, &webhook, ACME_SECRET).await, 200);
    }
    world.run_jobs().await;
    assert_eq!(pr.conclusion(), "none");
    assert_eq!(send(&world, &opened, ACME_SECRET).await, 202);
}

#[tokio::test]
async fn a_malformed_or_oversized_body_is_refused_with_the_cause() {
    let world = World::start().await;
    world.open_clean();
    let mut webhook = world.github.take_webhooks().remove(0);
    webhook.payload["pull_request"]["head"]["sha"] = json!("--upload-pack=x");
    let (status, why) = world.send(webhook.request(WEBHOOKS, ACME_SECRET)).await;
    assert!(status == 400 && why.contains("not a full git object id"), "{status} {why}");

    let huge =
        webhook.request(WEBHOOKS, ACME_SECRET).map(|_| Body::from(vec![b' '; (25 << 20) + 1]));
    let (status, why) = world.send(huge).await;
    assert!(status == 413 && why.contains("25 MiB"), "{status} {why}");
}

#[tokio::test]
async fn an_event_that_cannot_be_stored_is_not_acknowledged() {
    let world = World::start().await;
    let pr = world.open_clean();
    let webhook = world.github.take_webhooks().remove(0);
    world.sql("ALTER TABLE requests RENAME TO broken").await;
    assert_eq!(send(&world, &webhook, ACME_SECRET).await, 503);
    world.sql("ALTER TABLE broken RENAME TO requests").await;
    assert_eq!(send(&world, &webhook, ACME_SECRET).await, 202);
    world.run_jobs().await;
    assert_eq!(pr.conclusion(), "success");
}

#[tokio::test]
async fn the_probes_answer_and_every_metric_is_there_from_the_start() {
    let world = World::start().await;
    let get = async |path| world.send(Request::get(path).body(Body::empty()).unwrap()).await;
    let metrics = async || {
        let text = get("/metrics").await.1;
        ["queue_depth", "reviews_total", "reviews_failed_total", "review_seconds_count"].map(
            |name| {
                let value =
                    text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
                value.unwrap().parse::<u32>().unwrap()
            },
        )
    };
    assert_eq!((get("/healthz").await.0, get("/readyz").await.0), (StatusCode::OK, StatusCode::OK));
    assert_eq!(metrics().await, [0, 0, 0, 0]);

    world.model.push(testkit::ModelReply::error(401, "invalid_api_key", "Revoked."));
    world.open_clean();
    world.open_buggy();
    world.deliver().await;
    assert_eq!(metrics().await, [2, 0, 0, 0]);
    world.run_jobs().await;
    assert_eq!(metrics().await, [0, 2, 1, 2]);
    assert!(get("/metrics").await.1.contains(r#"result="key_rejected"} 1"#));

    let proxied = Request::get("/metrics").header("x-forwarded-for", "203.0.113.7");
    assert_eq!(world.send(proxied.body(Body::empty()).unwrap()).await.0, StatusCode::NOT_FOUND);
}
