use chrono::TimeDelta;
use testkit::{Person, TestConsole};
use totp_rs::{Builder, Secret, Totp};
use web::paths;

use crate::steps::*;

const STEP: TimeDelta = TimeDelta::seconds(30);

/// Ada, her app and her recovery codes, a few steps after she set them up.
pub async fn enrolled() -> (TestConsole, Person, Totp, Vec<String>) {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await;
    let app = site.add_authenticator_app(&mut ada).await;
    let codes = ada.browser.page().texts("li");
    assert!(only_mail(&site).await.body.contains("An authenticator app was added"));
    wait(&site, STEP * 4);
    (site, ada, app, codes)
}

#[tokio::test]
async fn an_app_is_on_only_after_a_right_code_and_its_key_is_not_shown_again() {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await.browser;
    ada.open(paths::SECURITY).await;
    let key = ada.submit("Set up an app", &[]).await.texts("code").concat().replace(' ', "");
    let seed = Secret::try_from_base32(key).unwrap();
    assert_eq!(seed.as_bytes().len() * 8, 160);
    let app =
        Builder::new().with_secret(seed).with_digits(6).with_step_duration(30).build_noncompliant();
    assert_eq!(ada.clone().open(paths::APP_QR).await.header("content-type"), Some("image/svg+xml"));

    assert!(ada.submit("Turn on", &[("Code", "12345")]).await.error("Code").is_some());
    let other = past_password(&site).await;
    assert!(is_signed_in(&other).await);

    let spaced = format!(" {} {} ", &site.code(&app)[..3], &site.code(&app)[3..]);
    ada.submit("Turn on", &[("Code", &spaced)]).await.shows("Your authenticator app is on.");
    assert!(!is_signed_in(&other).await && !is_signed_in(&past_password(&site).await).await);
    for path in [paths::APP, paths::APP_QR] {
        assert_eq!(ada.open(path).await.path(), paths::SECURITY);
    }
    ada.post(paths::APP_BEGIN, &[]).await.shows("You have an authenticator app already");
}

#[tokio::test]
async fn a_half_finished_sign_in_opens_no_page_and_lasts_five_minutes() {
    let (site, _, app, _) = enrolled().await;
    let (mut quick, mut slow) = (past_password(&site).await, past_password(&site).await);
    assert!(!is_signed_in(&quick).await);
    quick.open("/").await.hides("Sign out");

    wait(&site, minutes(5) - SECOND);
    enter_code(&mut quick, &site.code(&app)).await.shows("Sign out");
    wait(&site, SECOND);
    enter_code(&mut slow, &site.code(&app)).await.shows("That took too long");
}

#[tokio::test]
async fn a_code_passes_within_one_step_and_only_after_the_last_accepted_one() {
    let (site, _, app, _) = enrolled().await;
    for (steps, passes) in [(-2, false), (2, false), (-1, true), (-1, false), (1, true), (0, false)]
    {
        let time = site.console.clock.now() + STEP * steps;
        let mut browser = past_password(&site).await;
        enter_code(&mut browser, &app.generate(time.timestamp().unsigned_abs()).to_string()).await;
        assert_eq!(is_signed_in(&browser).await, passes, "{steps} steps away");
    }
}

#[tokio::test]
async fn of_two_who_enter_one_code_at_once_one_gets_in() {
    let (site, _, app, recovery_codes) = enrolled().await;
    for code in [&site.code(&app), &recovery_codes[0]] {
        let (mut one, mut other) = (past_password(&site).await, past_password(&site).await);
        tokio::join!(enter_code(&mut one, code), enter_code(&mut other, code));
        assert_ne!(is_signed_in(&one).await, is_signed_in(&other).await);
    }
}

#[tokio::test]
async fn ten_recovery_codes_are_shown_once_work_once_and_are_voided_by_new_ones() {
    let (site, mut ada, _, codes) = enrolled().await;
    assert_eq!(codes.len(), 10);
    for code in codes.iter().map(|code| code.replace('-', "")) {
        assert_eq!(code.len() * 5, 120);
        let hashed = format!("SELECT '' FROM recovery_codes WHERE code_hash = sha256('{code}')");
        assert_eq!(site.query(&hashed).await.len(), 1);
    }

    let typed = format!(" {}\n", codes[0].to_uppercase());
    enter_code(&mut past_password(&site).await, &typed).await.shows("Sign out");
    assert!(
        only_mail(&site)
            .await
            .body
            .contains("A recovery code was used to sign in. You have 9 left.")
    );
    enter_code(&mut past_password(&site).await, &codes[0]).await.shows("wrong or has been used");

    ada.browser.open(paths::SECURITY).await.shows("9 left").hides(&codes[1]);
    let new_codes = ada.browser.submit("Make new codes", &[]).await.texts("li");
    assert!(only_mail(&site).await.body.contains("New recovery codes"));
    let mut browser = past_password(&site).await;
    enter_code(&mut browser, &codes[1]).await.shows("wrong or has been used");
    enter_code(&mut browser, &new_codes[9]).await.shows("Sign out");
}

#[tokio::test]
async fn removing_the_last_factor_takes_its_seed_and_the_recovery_codes_with_it() {
    let (site, mut ada, _, _) = enrolled().await;
    ada.browser.open(paths::SECURITY).await;
    ada.browser.submit("Remove app", &[]).await.hides("Recovery codes");

    assert!(only_mail(&site).await.body.contains("authenticator app was removed"));
    assert_eq!(
        site.query("SELECT purpose FROM secrets UNION SELECT '' FROM recovery_codes").await,
        [""; 0]
    );
    assert!(is_signed_in(&past_password(&site).await).await);
}
