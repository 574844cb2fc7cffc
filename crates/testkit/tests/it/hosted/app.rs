//! The operator's set-up of the App, and what ingest makes of it.

use chrono::TimeDelta;
use github::webhook;
use http::StatusCode;
use secrecy::ExposeSecret;
use store::github_app::SECRET_ID;
use store::secrets::{AppPrivateKey, Opener, WebhookSecret};
use testkit::{Browser, FakeGithub, Page};
use web::paths;

use super::Hosted;

async fn enter<'a>(world: &Hosted, browser: &'a mut Browser, changed: &[(&str, &str)]) -> &'a Page {
    let (app, id) = (world.github.registration(), format!(" {} ", FakeGithub::APP_ID));
    let key = format!("\u{feff}\n  {}\n", world.github.private_key().replace('\n', " \n "));
    let (client_secret, webhook_secret) = (app.client_secret + " ", app.webhook_secret + "\t");
    let right = [
        ("App id", &*id),
        ("Client id", FakeGithub::CLIENT_ID),
        ("Client secret", &client_secret),
        ("Private key", &key),
        ("Webhook secret", &webhook_secret),
    ];
    browser.open(paths::EXISTING_GITHUB_APP).await;
    browser.submit("Save the App", &[changed, &right].concat()).await
}

#[tokio::test]
async fn write_access_is_asked_for_only_when_ticked_and_a_state_is_for_one_browser_once() {
    let world = Hosted::without_app(Hosted::PUBLIC_URL, "").await;
    let (mut opal, mut otto) =
        (world.operator_with_app().await.browser, world.operator("otto").await.browser);
    opal.page().shows("contents: read").shows("issues: read").shows("Webhook On");

    opal.open(paths::NEW_GITHUB_APP).await.shows("This replaces the present App");
    let page = opal
        .submit("Continue", &[("Name", "Two"), ("GitHub organization that will own it", "a/b")])
        .await;
    assert_eq!((page.status, &*page.value("Name")), (StatusCode::UNPROCESSABLE_ENTITY, "Two"));
    let choices = [
        ("GitHub organization that will own it", " acme "),
        ("Also ask for write access to issues", "on"),
    ];
    opal.submit("Continue", &choices).await;
    let on_github = opal.submit("Go to GitHub", &[]).await.url.clone();
    let back = format!("{}?code=any&{}", paths::GITHUB_APP_CREATED, on_github.query().unwrap());
    otto.open(&back).await.shows("began in another browser");

    let page = opal.submit("Create GitHub App for acme", &[]).await;
    page.shows("contents: read").shows("issues: write").shows("Owned by acme");
    opal.open(&back).await.shows("is over already");
    assert_eq!(world.github.requests("conversions").len(), 2);
}

#[tokio::test]
async fn an_existing_app_is_checked_with_github_and_taken_as_people_paste_it() {
    let world = Hosted::without_app(Hosted::PUBLIC_URL, "").await;
    let mut browser = world.operator("opal").await.browser;
    for (field, typed, beside, says) in [
        ("App id", "abc", "App id", "the number"),
        ("App id", "7", "Private key", "does not accept"),
        ("Client id", "Iv1.other", "Client id", FakeGithub::CLIENT_ID),
        ("Private key", "hello", "Private key", "not an RSA private key"),
    ] {
        let page = enter(&world, &mut browser, &[(field, typed)]).await.hides("PRIVATE KEY");
        assert!(page.error(beside).unwrap().contains(says), "{field}: {}", page.text());
    }
    let whole = world.github.registration();
    world.github.edit_registration(|app| {
        app.permissions.0.remove("members");
        app.events.retain(|event| event != "issue_comment");
    });
    enter(&world, &mut browser, &[]).await.shows("lacks members: read, the issue_comment event.");

    world.github.edit_registration(|app| {
        *app = whole;
        app.callback_urls = vec![world.console.accounts.url(paths::GITHUB_CALLBACK)];
        app.setup_url = Some(world.console.accounts.url(paths::GITHUB_SETUP));
    });
    enter(&world, &mut browser, &[]).await.shows("The App is saved");
    assert_eq!(world.acme().await.repositories().await, ["acme/shop"]);
}

#[tokio::test]
async fn ingest_learns_of_a_new_secret_without_a_query_for_each_request() {
    let world = Hosted::without_app(Hosted::PUBLIC_URL, "").await;
    let repo = world.github.create_repo("acme/shop", [("a", "")]);
    repo.open_pull([("a", "b")]).comment("ada", "Nice.");
    let chatter = world.github.take_webhooks().pop().unwrap();
    let send = async |secret: &str| world.send(chatter.request(webhook::PATH, secret)).await;
    let wait = |seconds| world.console.clock.advance(TimeDelta::seconds(seconds));
    assert_eq!(send("").await, StatusCode::UNAUTHORIZED);

    let mut operator = world.operator_with_app().await;
    let first = world.github.registration().webhook_secret;
    wait(1);
    assert_eq!(send(&first).await, StatusCode::OK);

    // A query would now be a 503.
    world
        .execute("ALTER TABLE secrets RENAME TO hidden; ALTER TABLE installations RENAME TO gone")
        .await;
    assert_eq!(
        (send("forged").await, send(&first).await),
        (StatusCode::UNAUTHORIZED, StatusCode::OK)
    );
    world
        .execute("ALTER TABLE hidden RENAME TO secrets; ALTER TABLE gone RENAME TO installations")
        .await;

    enter(&world, &mut operator.browser, &[("Webhook secret", "the second")]).await;
    wait(60);
    assert_eq!(
        (send(&first).await, send("the second").await),
        (StatusCode::UNAUTHORIZED, StatusCode::OK)
    );
}

#[tokio::test]
async fn the_keys_that_ingest_holds_cannot_open_the_apps_private_key() {
    let world = Hosted::start().await;
    let held = world.keyring.opener::<WebhookSecret>().export();
    let mut tx = world.console.db.global().await.unwrap();
    let own = Opener::<WebhookSecret>::import(held.expose_secret(), None).unwrap();
    let secret = own.open(&mut tx, SECRET_ID).await.unwrap().unwrap();
    assert_eq!(secret.expose_secret(), world.github.registration().webhook_secret);

    let relabelled = held.expose_secret().replace("webhook-secret", "app-private-key");
    let relabelled = Opener::<AppPrivateKey>::import(&relabelled, None).unwrap();
    assert!(relabelled.open(&mut tx, SECRET_ID).await.is_err());
}
