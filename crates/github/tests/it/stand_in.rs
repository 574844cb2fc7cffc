//! The parts of the stand-in that a well-behaved client never meets, or that only git does.

use std::process::Output;

use axum::body::Bytes;
use base64::prelude::{BASE64_STANDARD, Engine};
use domain::verdict::Conclusion;
use http::{HeaderMap, StatusCode};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use testkit::Edit;
use testkit::git::GitRepo;

use crate::{Scene, check, on_lines};

async fn post(scene: &Scene, path: &str, body: Value) -> (u16, String) {
    let token = scene.client.token().await.expect("a token");
    let url = format!("{}/repos/acme/{path}", scene.github.api_url());
    let request = reqwest::Client::new().post(url).header("user-agent", "test");
    let reply =
        request.bearer_auth(token.expose_secret()).json(&body).send().await.expect("a reply");
    (reply.status().as_u16(), reply.text().await.expect("a body"))
}

async fn fetch(into: &GitRepo, client: &github::Repo, token: &str, what: &str) -> Output {
    let credentials = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
    let mut git = tokio::process::Command::from(into.command());
    git.args(["-c", &format!("http.extraHeader=Authorization: Basic {credentials}")]);
    git.args(["fetch", "--depth=1", client.git_url().as_str(), what]);
    git.env("GIT_TERMINAL_PROMPT", "0").output().await.expect("git is installed")
}

#[tokio::test]
async fn git_fetches_a_commit_only_with_a_live_token_for_that_repository() {
    let scene = Scene::start().await;
    let head = scene.pull.push([Edit::delete("a.txt"), Edit::write("a \"b\"/é.bin", [0, 255])]);
    let sibling = scene.github.create_repo("acme/blog", [("a", "")]).client();
    let (token, wrong) = tokio::try_join!(scene.client.token(), sibling.token()).unwrap();
    let local = GitRepo::init();
    let fetches =
        async |token| fetch(&local, &scene.client, token, head.as_str()).await.status.success();

    assert!(!fetches(wrong.expose_secret()).await);
    assert!(fetches(token.expose_secret()).await);
    assert_eq!(local.git(&["ls-tree", "-rz", "--name-only", head.as_str()]), "a \"b\"/é.bin\0");
    scene.github.expire_tokens();
    assert!(!fetches(token.expose_secret()).await);
}

#[tokio::test]
async fn a_pull_request_can_be_made_from_a_repository_on_disk() {
    let scene = Scene::start().await;
    let (local, lines) = (GitRepo::init(), "a line\n".repeat(20));
    let base = local.write("old name", &lines).commit("Base");
    let head = local.remove("old name").write("a.txt", lines + "more\n").commit("Head");
    let pull = scene.repo.new_pull().open_from(local.path(), base.as_str(), head.as_str());

    assert_eq!(scene.client.compare("main", &pull.head()).await.unwrap().merge_base, base);
    let review =
        |line| github::NewReview { commit: head.clone(), ..scene.review([on_lines(line, line)]) };
    scene.client.create_review(2, &review(21)).await.unwrap();
    assert!(
        scene.client.create_review(2, &review(1)).await.is_err(),
        "a rename is not an addition"
    );
}

#[tokio::test]
async fn what_github_refuses_is_refused() {
    let scene = Scene::start().await;
    scene.github.create_repo("acme/blog", [("a", "")]);
    let long = "é".repeat(40_000);
    let range = json!({ "path": "a.txt", "body": "x", "start_line": 5, "line": 5 });
    let review = json!({ "event": "COMMENT", "body": "x", "comments": [range] });
    let run = |key: &str, value| json!({ "name": "x", "head_sha": scene.pull.head(), key: value });
    for (path, body, status, words) in [
        ("shop/pulls/1/reviews", review, 422, "must precede the end line"),
        ("shop/pulls/1/reviews", json!({ "event": "COMMENT", "body": long }), 422, "too long"),
        ("shop/issues/1/comments", json!({ "body": long }), 422, "too long"),
        ("shop/check-runs", run("status", json!("completed")), 422, "conclusion is required"),
        (
            "shop/check-runs",
            run("output", json!({ "title": "x", "summary": long })),
            422,
            "bytesize",
        ),
        ("blog/check-runs", json!({}), 404, "Not Found"),
    ] {
        let reply = post(&scene, path, body).await;
        assert!(reply.0 == status && reply.1.contains(words), "{path}: {reply:?}");
    }
}

#[tokio::test]
async fn a_completed_check_does_not_go_back_to_being_in_progress() {
    let Scene { client, pull, .. } = Scene::start().await;
    let failed = check(Some(Conclusion::Failure));
    let id = client.create_check(&pull.head(), "attempt", &failed).await.unwrap();
    client.update_check(id, &check(None)).await.unwrap();
    assert_eq!(pull.check().unwrap().status, "completed");
}

#[tokio::test]
async fn a_held_request_is_done_on_release_and_a_held_reply_before() {
    let scene = Scene::start().await;
    let holds = [
        (scene.github.hold("/issues/1"), scene.pull.clone(), 0),
        (scene.github.hold_reply("/issues/2"), scene.repo.open_pull([("b", "")]), 1),
    ];
    for (hold, pull, meanwhile) in holds {
        let watch = async {
            hold.arrived().await;
            assert_eq!(pull.comments().len(), meanwhile);
            hold.release();
        };
        tokio::join!(scene.client.create_comment(pull.number, "Held"), watch).0.unwrap();
        assert_eq!(pull.comments().len(), 1);
    }
}

#[tokio::test]
async fn a_delivered_webhook_is_signed_with_the_secret() {
    let scene = Scene::start().await;
    let receive = async |headers: HeaderMap, body: Bytes| {
        let signature = headers["x-hub-signature-256"].to_str().unwrap();
        let genuine = github::webhook::verify("secret", &body, signature);
        if genuine { StatusCode::ACCEPTED } else { StatusCode::UNAUTHORIZED }
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/webhook", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(receive)).into_future());

    let webhook = scene.github.take_webhooks().pop().unwrap();
    assert_eq!(webhook.deliver(&url, "secret").await.unwrap(), 202);
    assert_eq!(webhook.deliver(&url, "another").await.unwrap(), 401);
}
