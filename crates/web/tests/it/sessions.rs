use axum::http::Method;
use chrono::TimeDelta;
use testkit::{Browser, TestConsole};
use tower_sessions::SessionStore;
use web::paths;

use crate::steps::*;

fn cookie(browser: &Browser) -> String {
    browser.cookies["plumbline"].clone()
}

#[tokio::test]
async fn the_cookie_is_locked_down_and_only_its_hash_is_stored() {
    for (url, name, is_secure) in [
        ("https://reviews.example", "__Host-plumbline", true),
        ("http://localhost:8080", "plumbline", false),
    ] {
        let site = TestConsole::start_with(|config| config.public_url = url.parse().unwrap()).await;
        site.person("ada").await;
        let mut browser = site.browser();
        let page = browser
            .fetch(Method::POST, paths::SIGN_IN, &[("email", ADA), ("password", PASSWORD)])
            .await;

        let attributes: Vec<_> = page.header("set-cookie").unwrap().split("; ").skip(1).collect();
        let mut expected = vec!["HttpOnly", "SameSite=Lax", "Secure", "Path=/", "Max-Age=2592000"];
        expected.retain(|attribute| is_secure || *attribute != "Secure");
        assert_eq!(attributes, expected);

        let id: tower_sessions::session::Id = browser.cookies[name].parse().unwrap();
        let bytes = hex::encode(id.0.to_le_bytes());
        let hashed =
            format!("SELECT sessions::text FROM sessions WHERE token_hash = sha256('\\x{bytes}')");
        let [row] = site.query(&hashed).await.try_into().unwrap();
        assert!(!row.contains(&bytes) && !row.contains(&id.to_string()));
    }
}

#[tokio::test]
async fn each_step_of_signing_in_and_stepping_up_replaces_the_id() {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await;
    let app = site.add_authenticator_app(&mut ada).await;
    let mut browser = ada.browser;
    let mut earlier = vec![browser.clone()];
    browser.submit("Sign out", &[]).await;
    earlier.push(browser.clone());
    sign_in(&mut browser, ADA, PASSWORD).await;
    earlier.push(browser.clone());
    wait(&site, minutes(1));
    enter_code(&mut browser, &site.code(&app)).await;
    earlier.push(browser.clone());

    wait(&site, minutes(10));
    browser.open(paths::PASSWORD).await.shows("Confirm that it is you");
    browser.submit("Confirm", &[("Password", PASSWORD)]).await;
    assert_eq!(browser.clone().open(paths::PASSWORD).await.path(), paths::STEP_UP);
    assert_eq!(
        browser.submit("Verify", &[("Code", &site.code(&app))]).await.path(),
        paths::PASSWORD
    );

    let mut cookies = std::collections::HashSet::from([cookie(&browser)]);
    for old in earlier {
        assert!(cookies.insert(cookie(&old)) && !is_signed_in(&old).await);
    }
}

#[tokio::test]
async fn a_session_ends_after_seven_idle_days_or_thirty_in_all() {
    let site = TestConsole::start().await;
    let busy = site.person("ada").await.browser;
    let idle = past_password(&site).await;
    wait(&site, TimeDelta::days(7) - SECOND);
    assert!(is_signed_in(&busy).await);
    wait(&site, SECOND);
    assert!(!is_signed_in(&idle).await);

    for step in
        [TimeDelta::days(6), TimeDelta::days(6), TimeDelta::days(6), TimeDelta::days(5) - SECOND]
    {
        wait(&site, step);
        assert!(is_signed_in(&busy).await);
    }
    wait(&site, SECOND);
    assert!(!is_signed_in(&busy).await);
}

#[tokio::test]
async fn the_lifetimes_can_be_configured() {
    let lifetimes = accounts::SessionLifetimes { idle: minutes(60), total: minutes(90) };
    let site = TestConsole::start_with(|config| config.sessions = lifetimes).await;
    let (busy, idle) = (site.person("ada").await.browser, past_password(&site).await);
    wait(&site, minutes(45));
    assert!(is_signed_in(&busy).await);
    wait(&site, minutes(44));
    assert!(is_signed_in(&busy).await && !is_signed_in(&idle).await);
    wait(&site, minutes(1));
    assert!(!is_signed_in(&busy).await);
}

#[tokio::test]
async fn a_user_lists_and_ends_their_own_sessions_and_nobody_elses() {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await.browser;
    let mut phone = site.browser();
    phone.ip = "203.0.113.9".parse().unwrap();
    phone.headers.insert("user-agent", "Mozilla/5.0 (Android 15) Firefox/140.0".parse().unwrap());
    sign_in(&mut phone, ADA, PASSWORD).await;
    let (third, bob) = (past_password(&site).await, site.person("bob").await);

    ada.open(paths::SESSIONS).await.shows("This session");
    ada.submit("End session of Firefox on Android at 203.0.113.9", &[]).await.hides("Firefox");
    assert!(!is_signed_in(&phone).await && is_signed_in(&third).await);
    ada.submit("End all other sessions", &[]).await;
    assert!(!is_signed_in(&third).await && is_signed_in(&ada).await);

    let bobs = format!("{}/{}/end", paths::SESSIONS, caller(&site, &bob).await.session.id);
    assert_eq!(ada.post(&bobs, &[]).await.status, 404);
    assert!(is_signed_in(&bob.browser).await);
}

#[tokio::test]
async fn the_twenty_first_session_evicts_the_oldest() {
    let site = TestConsole::start().await;
    let oldest = site.person("ada").await.browser;
    let mut newer = Vec::new();
    for _ in 0..20 {
        assert!(is_signed_in(&oldest).await);
        wait(&site, SECOND);
        newer.push(past_password(&site).await);
    }
    assert!(!is_signed_in(&oldest).await && is_signed_in(&newer[0]).await);
}

#[tokio::test]
async fn a_request_in_flight_cannot_revive_a_session_that_was_signed_out() {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await.browser;
    let (in_flight, id) = (ada.clone(), cookie(&ada).parse().unwrap());
    let records =
        store::sessions::Records { db: site.console.db.clone(), clock: site.console.clock.clone() };
    let loaded = records.load(&id).await.unwrap().unwrap();

    ada.submit("Sign out", &[]).await;
    records.save(&loaded).await.unwrap();

    assert!(records.load(&id).await.unwrap().is_none());
    assert!(!is_signed_in(&in_flight).await);
}

#[tokio::test]
async fn a_sign_in_under_way_does_not_outlive_a_password_reset() {
    let site = TestConsole::start().await;
    let (ip, accounts) = (site.person("ada").await.browser.ip, &site.console.accounts);
    let progress = accounts.sign_in(ADA, PASSWORD.into(), ip).await.unwrap();
    let accounts::Progress::Complete(proof) = progress else { panic!("Ada has no second factor") };
    let anonymous = reset_password(&site, ADA).await;

    let id: tower_sessions::session::Id = cookie(&anonymous).parse().unwrap();
    assert!(accounts.start_session(proof, id.into(), ip, "").await.is_err());
    assert!(!is_signed_in(&anonymous).await);
}

#[tokio::test]
async fn every_sensitive_change_needs_a_step_up() {
    let is_sensitive = |path: &str| path.starts_with("/account/");
    let actions = web::routes().into_iter().filter(|route| route.method == Method::POST);
    for route in actions.filter(|route| is_sensitive(route.path)) {
        assert!(route.access.step_up, "{route:?}");
    }

    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await.browser;
    wait(&site, minutes(10) - SECOND);
    assert_eq!(ada.open(paths::ADDRESS).await.path(), paths::ADDRESS);
    wait(&site, SECOND);
    ada.open(paths::SECURITY).await;
    ada.submit("Set up an app", &[]).await.shows("Nothing has changed yet");
    ada.submit("Confirm", &[("Password", NEW_PASSWORD)]).await.shows(MISMATCH);
    assert_eq!(ada.submit("Confirm", &[("Password", PASSWORD)]).await.path(), paths::SECURITY);
    assert_eq!(ada.submit("Set up an app", &[]).await.path(), paths::APP);
}

#[tokio::test]
async fn pruning_removes_what_has_run_out_and_nothing_else() {
    let site = TestConsole::start().await;
    let ada = site.person("ada").await.browser;
    mailed_link(&site, paths::FORGOT_PASSWORD, ADA).await;
    site.browser().post(paths::PASSKEY_SIGN_IN_OPTIONS, &[]).await;
    let worker = site.database.db().acting_as(store::DbRole::Worker);
    let prune = async || accounts::prune(&worker, &site.console.clock).await.unwrap();
    let left = "SELECT 'session' FROM sessions UNION ALL SELECT 'link' FROM links
                UNION ALL SELECT 'challenge' FROM challenges UNION ALL SELECT 'counter' FROM rate_limits";
    prune().await;
    let expected = ["session", "session", "link", "challenge", "counter", "counter", "counter"];
    assert_eq!(site.query(left).await, expected);

    wait(&site, minutes(60));
    assert_eq!(prune().await, 5);
    assert_eq!(site.query(left).await, ["session"]);
    assert!(is_signed_in(&ada).await);
}
