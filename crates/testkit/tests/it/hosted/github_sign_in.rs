//! GitHub as a way to sign up and in.

use chrono::TimeDelta;
use http::Method;
use testkit::{Browser, Page};
use web::paths;

use super::Hosted;

async fn sign_in<'a>(browser: &'a mut Browser, login: &str) -> &'a Page {
    browser.open("/sign-in?next=/account").await;
    browser.submit("Continue with GitHub", &[]).await;
    browser.submit(&format!("Authorize as {login}"), &[]).await
}

/// Authorizes, and returns the address that GitHub sends the browser back to, unopened.
async fn way_back(browser: &mut Browser, login: &str) -> String {
    let on_github = browser.post(paths::GITHUB_SIGN_IN, &[]).await.url.to_string();
    let sent_back = browser.fetch(Method::POST, &on_github, &[("login", login)]).await;
    sent_back.header("location").unwrap().to_owned()
}

#[tokio::test]
async fn an_account_follows_the_github_id_and_not_the_login() {
    let world = Hosted::start().await;
    world.github.add_person("grace", "Grace@Example.com");
    let mut browser = world.browser();
    assert_eq!(sign_in(&mut browser, "grace").await.shows("grace@example.com").path(), "/account");
    browser.open(paths::SECURITY).await;
    browser.submit("Remove GitHub", &[]).await.shows("your only way to sign in");

    world.github.rename_account("grace", "hopper");
    world.github.add_person("grace", "squatter@example.com");
    sign_in(&mut world.browser(), "hopper").await.shows("grace@example.com");
    sign_in(&mut world.browser(), "grace").await.shows("squatter@example.com");

    world.console.clock.advance(TimeDelta::minutes(10));
    browser.open(paths::PASSWORD).await;
    browser.submit("Continue with GitHub", &[]).await;
    browser
        .submit("Authorize as grace", &[])
        .await
        .shows("not the GitHub account that you sign in with");
    browser.submit("Continue with GitHub", &[]).await;
    assert_eq!(browser.submit("Authorize as hopper", &[]).await.path(), paths::PASSWORD);
}

#[tokio::test]
async fn a_matching_address_links_nothing_and_a_linked_account_still_needs_its_second_factor() {
    let world = Hosted::start().await;
    let mut olive = world.person("olive").await;
    world.github.add_person("olive", "olive@example.com");
    sign_in(&mut world.browser(), "olive")
        .await
        .shows("add GitHub under Security")
        .hides("Sign out");

    olive.browser.open(paths::SECURITY).await;
    olive.browser.submit("Add GitHub", &[]).await;
    olive.browser.submit("Authorize as olive", &[]).await.shows("You can now sign in as olive");
    world.add_authenticator_app(&mut olive).await;
    let mut browser = world.browser();
    assert_eq!(sign_in(&mut browser, "olive").await.path(), paths::SECOND_FACTOR);
    assert_eq!(browser.open(paths::ACCOUNT).await.path(), paths::SIGN_IN);

    olive.browser.open(paths::SECURITY).await;
    olive.browser.submit("Remove GitHub", &[]).await;
    sign_in(&mut world.browser(), "olive").await.shows("No account here signs in with olive");
}

#[tokio::test]
async fn no_account_is_made_without_a_verified_address_or_while_sign_ups_are_closed() {
    let world = Hosted::start().await;
    world.github.add_person("grace", "grace@example.com");
    world.github.unverify_email("grace");
    sign_in(&mut world.browser(), "grace").await.shows("verify an email address on GitHub");
    world.github.add_person("grace", "grace@example.com");
    world.execute("UPDATE workspace SET sign_ups_open = false").await;
    sign_in(&mut world.browser(), "grace").await.shows("Sign-ups are closed");
    assert_eq!(world.query("SELECT name FROM users").await, ["opal"]);
}

#[tokio::test]
async fn a_state_works_once_for_ten_minutes_in_the_browser_that_set_out() {
    let world = Hosted::start().await;
    world.github.add_person("grace", "grace@example.com");
    let (mut own, mut other) = (world.browser(), world.browser());
    let refused = async |browser: &mut Browser, url: &str| {
        browser.open(url).await.shows("Start again");
    };
    let back = way_back(&mut own, "grace").await;
    refused(&mut other, &back).await;
    way_back(&mut other, "grace").await;
    refused(&mut other, &back).await;
    let late = way_back(&mut other, "grace").await;
    assert!(world.github.requests("oauth/access_token").is_empty());

    let mut copy = own.clone();
    own.open(&back).await.shows("Sign out");
    refused(&mut own, &back).await;
    refused(&mut copy, &back).await;
    world.console.clock.advance(TimeDelta::minutes(10));
    refused(&mut other, &late).await;
    assert_eq!(world.github.requests("oauth/access_token").len(), 1);

    other.post(paths::GITHUB_SIGN_IN, &[]).await;
    other.submit("Cancel", &[]).await.shows("You did not authorize");
}
