//! A software authenticator stands in for the browser's. It stores no credential, like an older
//! security key, so it is told which one to use. `chromium.rs` signs in with a stored one.

use axum::http::Method;
use serde_json::{Value, json};
use testkit::{Browser, Page, Person, TestConsole};
use web::paths;
use webauthn_authenticator_rs::WebauthnAuthenticator;
use webauthn_authenticator_rs::softpasskey::SoftPasskey;

use crate::steps::*;

const ORIGIN: &str = "http://localhost:8080";
const REFUSED: &str = "That passkey was not accepted";

pub struct Key {
    authenticator: SoftPasskey,
    id: Value,
}

async fn options(browser: &mut Browser, path: &str) -> Value {
    serde_json::from_str(&browser.fetch(Method::POST, path, &[]).await.body).unwrap()
}

impl Key {
    /// `tamper` changes what the authenticator is asked for.
    async fn register(browser: &mut Browser, tamper: impl FnOnce(&mut Value)) -> Self {
        browser.open(paths::PASSKEYS).await;
        let mut options = options(browser, paths::PASSKEY_OPTIONS).await;
        tamper(&mut options);
        let options = serde_json::from_value(json!({ "publicKey": options })).unwrap();
        let mut authenticator = SoftPasskey::new(true);
        let answer =
            json!(authenticator.do_registration(ORIGIN.parse().unwrap(), options).unwrap());
        browser
            .submit("Add passkey", &[("Name", "Laptop"), ("credential", &answer.to_string())])
            .await;
        Self { authenticator, id: answer["id"].clone() }
    }

    async fn answer(
        &mut self,
        browser: &mut Browser,
        origin: &str,
        tamper: impl FnOnce(&mut Value),
    ) -> String {
        let mut options = options(browser, paths::PASSKEY_SIGN_IN_OPTIONS).await;
        options["allowCredentials"] = json!([{ "type": "public-key", "id": self.id }]);
        tamper(&mut options);
        let options = serde_json::from_value(json!({ "publicKey": options })).unwrap();
        json!(self.authenticator.do_authentication(origin.parse().unwrap(), options).unwrap())
            .to_string()
    }

    pub async fn sign_in(&mut self, browser: &mut Browser) -> Page {
        let answer = self.answer(browser, ORIGIN, |_| {}).await;
        send(browser, &answer).await
    }
}

async fn send(browser: &mut Browser, answer: &str) -> Page {
    browser.post(paths::PASSKEY_SIGN_IN, &[("credential", answer)]).await.clone()
}

pub async fn enrolled() -> (TestConsole, Person, Key) {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await;
    let key = Key::register(&mut ada.browser, |_| {}).await;
    ada.browser.page().shows("Save your recovery codes");
    assert!(only_mail(&site).await.body.contains("A passkey was added"));
    (site, ada, key)
}

#[tokio::test]
async fn a_passkey_counts_as_both_factors_and_as_a_step_up() {
    let (site, mut ada, mut key) = enrolled().await;
    site.add_authenticator_app(&mut ada).await;
    key.sign_in(&mut site.browser()).await.shows("Sign out");

    wait(&site, minutes(10));
    ada.browser.open(paths::PASSWORD).await.shows("Confirm that it is you");
    let answer = key.answer(&mut ada.browser, ORIGIN, |_| {}).await;
    assert_eq!(
        ada.browser.submit("Use a passkey", &[("credential", &answer)]).await.path(),
        paths::PASSWORD
    );
}

#[tokio::test]
async fn keys_are_named_only_to_someone_who_has_passed_a_first_factor() {
    let (site, _, mut key) = enrolled().await;
    let anonymous = options(&mut site.browser(), paths::PASSKEY_SIGN_IN_OPTIONS).await;
    assert_eq!(anonymous["allowCredentials"], json!([]));
    assert_eq!(
        (&anonymous["rpId"], &anonymous["userVerification"]),
        (&json!("localhost"), &json!("required"))
    );
    assert!(anonymous["challenge"].as_str().unwrap().len() * 6 >= 128);

    let mut halfway = past_password(&site).await;
    assert_eq!(halfway.page().path(), paths::SECOND_FACTOR);
    let named = options(&mut halfway, paths::PASSKEY_SIGN_IN_OPTIONS).await;
    assert_eq!(named["allowCredentials"][0]["id"], key.id);
    key.sign_in(&mut halfway).await.shows("Sign out");
}

#[tokio::test]
async fn another_origin_another_party_or_an_unverified_user_is_refused() {
    let (site, mut ada, mut key) = enrolled().await;
    let mut browser = site.browser();
    for (origin, field, value) in [
        ("http://localhost:8081", "rpId", "localhost"),
        ("https://other.localhost:8080", "rpId", "other.localhost"),
        (ORIGIN, "userVerification", "discouraged"),
    ] {
        let answer =
            key.answer(&mut browser, origin, |options| options[field] = json!(value)).await;
        send(&mut browser, &answer).await.shows(REFUSED);
    }
    for garbage in ["", "{}", "[1"] {
        options(&mut browser, paths::PASSKEY_SIGN_IN_OPTIONS).await;
        send(&mut browser, garbage).await.shows(REFUSED);
    }

    let no_pin = |options: &mut Value| {
        options["authenticatorSelection"]["userVerification"] = json!("discouraged")
    };
    Key::register(&mut ada.browser, no_pin).await;
    assert_eq!(ada.browser.page().shows(REFUSED).value("Name"), "Laptop");
}

#[tokio::test]
async fn a_challenge_serves_one_browser_once_for_five_minutes() {
    let (site, _, mut key) = enrolled().await;
    let (mut browser, mut other) = (site.browser(), site.browser());
    let answer = key.answer(&mut browser, ORIGIN, |_| {}).await;
    options(&mut other, paths::PASSKEY_SIGN_IN_OPTIONS).await;
    send(&mut other, &answer).await.shows(REFUSED);
    send(&mut browser, "{}").await;
    send(&mut browser, &answer).await.shows(REFUSED);

    for (delay, outcome) in [(minutes(5), REFUSED), (minutes(5) - SECOND, "Sign out")] {
        let answer = key.answer(&mut browser, ORIGIN, |_| {}).await;
        wait(&site, delay);
        send(&mut browser, &answer).await.shows(outcome);
    }
}

#[tokio::test]
async fn a_signature_counter_must_rise() {
    let (site, _, mut key) = enrolled().await;
    let mut late = site.browser();
    let earlier_answer = key.answer(&mut late, ORIGIN, |_| {}).await;
    key.sign_in(&mut site.browser()).await.shows("Sign out");
    send(&mut late, &earlier_answer).await.shows(REFUSED);
}

#[tokio::test]
async fn only_its_owner_removes_a_passkey_and_not_their_last_way_in() {
    let (site, mut ada, mut key) = enrolled().await;
    let id = site.query("SELECT id::text FROM passkeys").await.remove(0);
    let mut bob = site.person("bob").await.browser;
    assert_eq!(bob.post(&format!("{}/{id}/remove", paths::PASSKEYS), &[]).await.status, 404);

    site.execute("UPDATE users SET password_hash = NULL").await;
    ada.browser.open(paths::SECURITY).await;
    ada.browser.submit("Remove Laptop", &[]).await.shows("That is your only way to sign in");

    site.execute("UPDATE users SET github_id = 1 WHERE name = 'ada'").await;
    ada.browser.open(paths::SECURITY).await;
    ada.browser.submit("Remove Laptop", &[]).await.shows("The passkey is removed.");
    assert!(only_mail(&site).await.body.contains("A passkey was removed"));
    key.sign_in(&mut site.browser()).await.shows(REFUSED);
}

#[tokio::test]
async fn at_an_ip_address_the_pages_say_that_passkeys_are_unavailable() {
    let url = "http://127.0.0.1:8080".parse().unwrap();
    let site = TestConsole::start_with(|config| config.public_url = url).await;
    site.browser()
        .open(paths::SIGN_IN)
        .await
        .shows("Passkeys are unavailable")
        .hides("Use a passkey");
    let mut ada = site.person("ada").await.browser;
    ada.open(paths::PASSKEYS).await.shows("Passkeys are unavailable").hides("Add a passkey");
    assert_eq!(ada.post(paths::PASSKEY_OPTIONS, &[]).await.status, 409);
}
