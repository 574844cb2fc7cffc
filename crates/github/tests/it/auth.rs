use chrono::TimeDelta;
use domain::AppId;
use futures::future::try_join_all;
use github::{Error, Github, User};
use secrecy::ExposeSecret;
use serde_json::json;
use testkit::{FakeGithub, Fault};

use crate::{Scene, assert_says};

const MINT: &str = "POST .*/access_tokens";

#[tokio::test]
async fn callers_that_arrive_together_share_one_narrow_token() {
    let scene = Scene::start().await;
    let app = scene.github.app();
    let client = || app.repo(scene.repo.installation_id(), scene.repo.repository());
    try_join_all((0..20).map(async |_| client().pull(1).await)).await.unwrap();

    let [mint] = &scene.github.requests(MINT)[..] else { panic!("not one token") };
    let permissions = json!({
        "checks": "write", "contents": "read", "metadata": "read", "pull_requests": "write",
        "issues": "read",
    });
    let scope =
        json!({ "repository_ids": [scene.repo.repository().id], "permissions": permissions });
    assert_eq!(mint.request, scope);
}

#[tokio::test]
async fn a_token_that_died_during_the_review_is_replaced_once_and_the_review_is_posted() {
    let scene = Scene::start().await;
    scene.client.pull(1).await.unwrap();
    scene.github.expire_tokens();

    let (client, review) = (&scene.client, scene.review([]));
    tokio::try_join!(client.create_review(1, &review), client.pull(1), client.open_pulls())
        .unwrap();

    assert_eq!(scene.pull.reviews().len(), 1);
    assert_eq!(scene.count(MINT), 2);
}

#[tokio::test]
async fn a_token_near_its_end_is_not_handed_out() {
    let scene = Scene::start().await;
    let expires_at = chrono::Utc::now() + TimeDelta::minutes(2);
    let dying = json!({ "token": "ghs_dying", "expires_at": expires_at });
    scene.github.fail(MINT, Fault::status(201).body(dying));

    assert_eq!(scene.client.token().await.unwrap().expose_secret(), "ghs_dying");
    scene.client.pull(1).await.unwrap();
    assert_eq!(scene.statuses("/pulls/1"), [200]);
}

#[tokio::test]
async fn a_new_token_is_given_time_to_become_known() {
    let scene = Scene::start().await;
    scene.github.fail("/pulls/1", Fault::status(401).times(2));
    scene.client.pull(1).await.unwrap();
    assert_eq!(scene.count(MINT), 1);

    scene.github.fail("/pulls/1", Fault::status(401).always());
    assert!(scene.client.pull(1).await.unwrap_err().is_transient());
    assert_eq!(scene.count(MINT), 2);
}

#[tokio::test]
async fn a_clock_that_is_half_a_minute_off_can_sign_in_and_a_worse_one_is_named() {
    let github = FakeGithub::start().await;
    for seconds in [-30, 30] {
        github.set_clock_skew(TimeDelta::seconds(seconds));
        github.app().installations().await.unwrap();
    }
    for minutes in [-5, 15] {
        github.set_clock_skew(TimeDelta::minutes(minutes));
        assert!(matches!(
            assert_says(github.app().installations().await, "clock"),
            Error::BadKey(_)
        ));
    }
}

#[tokio::test]
async fn a_key_is_read_as_people_save_it_and_a_wrong_one_is_never_shown() {
    let fake = FakeGithub::start().await;
    let github = Github::new(fake.config()).unwrap();
    let saved = format!("\u{feff}{}\r\n", fake.private_key().replace('\n', "\r\n"));
    github.app(FakeGithub::APP_ID, &saved.into()).unwrap().installations().await.unwrap();

    let error =
        assert_says(github.app(FakeGithub::APP_ID, &"hunter2".into()), "not an RSA private");
    assert!(!format!("{error:?}").contains("hunter2"));
    let other = github.app(AppId(1), &fake.private_key().into()).unwrap();
    assert!(matches!(other.installations().await, Err(Error::BadKey(_))));
}

#[tokio::test]
async fn each_way_of_losing_access_is_named() {
    let scene = Scene::start().await;
    let installation = scene.repo.installation();
    let forbidden = async |client: &github::Repo, words| {
        let error = assert_says(client.checks(&scene.pull.head()).await, words);
        assert!(matches!(error, Error::Forbidden(_)) && !error.is_transient());
    };
    scene.client.pull(1).await.unwrap();

    installation.suspend();
    forbidden(&scene.client, "suspended").await;
    forbidden(&scene.repo.client(), "suspended").await;
    installation.unsuspend();
    installation.withhold("checks");
    forbidden(&scene.client, "checks=read").await;
    forbidden(&scene.repo.client(), "write access to checks").await;
    installation.uninstall();
    forbidden(&scene.client, "no longer installed").await;
}

#[tokio::test]
async fn one_installation_cannot_reach_the_repository_of_another() {
    let scene = Scene::start().await;
    let other = scene.github.create_repo("rival/site", [("a", "")]);
    let app = scene.github.app();
    app.repo(scene.repo.installation_id(), scene.repo.repository()).open_pulls().await.unwrap();

    let crossed = app.repo(other.installation_id(), scene.repo.repository());
    assert!(matches!(crossed.open_pulls().await, Err(Error::Forbidden(_))));
}

#[tokio::test]
async fn the_app_finds_its_installations_and_their_live_repositories() {
    let scene = Scene::start().await;
    scene.github.create_repo("acme/old", [("a", "")]).archive();
    scene.github.create_repo("acme/private", [("a", "")]).remove();
    for number in 0..100 {
        scene.github.install(&format!("org-{number}")).suspend();
    }
    let app = scene.github.app();

    let installations = app.installations().await.unwrap();
    assert_eq!(installations.len(), 101);
    assert_eq!(installations.iter().filter(|one| one.suspended).count(), 100);
    assert_eq!(installations[0].account_login, "acme");
    assert_eq!(app.repositories(installations[0].id).await.unwrap(), [scene.repo.repository()]);

    let found = app.installation_for("ACME", "Shop").await.unwrap();
    assert_eq!(found, (installations[0].clone(), scene.repo.repository()));
    assert_eq!(app.installation_for("acme", "private").await, Err(Error::NotFound));
}

#[tokio::test]
async fn the_app_knows_its_own_bot_after_asking_once() {
    let github = FakeGithub::start().await;
    let app = github.app();
    let is_self =
        async |login: &str, is_bot| app.is_self(&User { login: login.into(), is_bot }).await;
    assert_eq!(is_self(FakeGithub::BOT, true).await, Ok(true));
    assert_eq!(is_self("dependabot[bot]", true).await, Ok(false));
    assert_eq!(is_self(FakeGithub::BOT.trim_end_matches("[bot]"), false).await, Ok(false));
    assert_eq!(github.requests("GET /app$").len(), 1);
}

#[tokio::test]
async fn only_write_access_and_above_is_permission() {
    let Scene { github, repo, client, .. } = Scene::start().await;
    for (role, allowed) in
        [("admin", true), ("maintain", true), ("write", true), ("triage", false), ("read", false)]
    {
        repo.set_permission("grace", role);
        assert_eq!(client.permission("grace").await, Ok(allowed), "{role}");
    }
    assert_eq!(client.permission("stranger[bot]").await, Ok(false));
    github.fail("/permission", Fault::status(500).always());
    assert!(client.permission("grace").await.is_err(), "an outage is not a no");
}
