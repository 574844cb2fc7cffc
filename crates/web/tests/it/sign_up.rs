use chrono::TimeDelta;
use testkit::{Browser, Page, TestConsole};
use web::paths;

use crate::steps::*;

async fn finish(browser: &mut Browser, password: &str) -> Page {
    browser.submit("Create account", &[("Your name", "Ada"), ("Password", password)]).await.clone()
}

#[tokio::test]
async fn a_stranger_gets_from_the_front_page_to_an_organization() {
    let site = TestConsole::start().await;
    let mut browser = site.browser();
    browser.open("/").await.shows("A careful review of every pull request");
    browser.follow("Create an account").await;
    browser.submit("Send the link", &[("Email address", " Ada@Example.COM ")]).await;

    let mail = only_mail(&site).await;
    assert_eq!(mail.to, ADA);
    browser.open(mail.link()).await.shows(ADA);
    finish(&mut browser, PASSWORD).await.shows("Start with an organization");
    browser.follow("Create an organization").await;
    browser
        .submit("Create organization", &[("Name", "Acme Inc.")])
        .await
        .shows("Acme Inc. is ready.");

    assert!(browser.open("/").await.hides("is ready").path().starts_with("/o/acme-inc"));
    browser.submit("Sign out", &[]).await.shows("You are signed out.");
    sign_in(&mut browser, "ADA@example.com ", PASSWORD).await.shows("Acme Inc.");
}

#[tokio::test]
async fn known_and_unknown_addresses_get_the_same_answers() {
    let site = TestConsole::start().await;
    site.person("ada").await;
    let mut answers = Vec::new();
    for email in [ADA, "bob@example.com"] {
        let pages = [
            ask_for_link(&mut site.browser(), paths::SIGN_UP, email).await,
            ask_for_link(&mut site.browser(), paths::FORGOT_PASSWORD, email).await,
            sign_in(&mut site.browser(), email, NEW_PASSWORD).await,
        ];
        answers.push(pages.map(|page| (page.status, page.headers, page.body.replace(email, ""))));
        assert_eq!(site.mail().await.len(), 2);
    }
    assert_eq!(answers[0], answers[1]);
}

#[tokio::test]
async fn nothing_exists_for_an_address_until_its_owner_chooses_the_password() {
    let site = TestConsole::start().await;
    let mut squatter = site.browser();
    squatter.post(paths::SIGN_UP, &[("email", ADA), ("password", NEW_PASSWORD)]).await;
    assert_eq!(site.query("SELECT email FROM users").await, [""; 0]);
    assert_eq!(
        squatter.post(paths::NEW_ORGANIZATION, &[("name", "x")]).await.path(),
        paths::SIGN_IN
    );

    let mut ada = site.browser();
    ada.open(only_mail(&site).await.link()).await;
    finish(&mut ada, PASSWORD).await;

    assert!(is_signed_in(&ada).await && !is_signed_in(&squatter).await);
    sign_in(&mut squatter, ADA, NEW_PASSWORD).await.shows(MISMATCH);
}

#[tokio::test]
async fn a_link_is_stored_hashed_serves_one_purpose_and_runs_out() {
    let site = TestConsole::start().await;
    site.person("ada").await;
    for (path, email, lifetime) in [
        (paths::FORGOT_PASSWORD, ADA, minutes(10)),
        (paths::SIGN_UP, "bob@example.com", TimeDelta::hours(24)),
    ] {
        let link = mailed_link(&site, path, email).await;
        let (own_page, token) = link.split_once("?token=").unwrap();
        assert_eq!(token.len(), 43, "256 bits in base 64");
        let hashed = format!("SELECT email FROM links WHERE token_hash = sha256('{token}')");
        assert_eq!(site.query(&hashed).await, [email]);

        for page in [paths::FINISH_RESET, paths::FINISH_SIGN_UP, paths::BECOME_OPERATOR] {
            let status = site.browser().open(&format!("{page}?token={token}")).await.status;
            assert_eq!(status, if own_page.ends_with(page) { 200 } else { 410 });
        }
        wait(&site, lifetime - SECOND);
        assert_eq!(site.browser().open(&link).await.status, 200);
        wait(&site, SECOND);
        site.browser().open(&link).await.shows("This link no longer works");
    }
}

#[tokio::test]
async fn looking_does_not_spend_a_link_and_of_two_who_use_it_one_wins() {
    let site = TestConsole::start().await;
    let link = mailed_link(&site, paths::SIGN_UP, ADA).await;
    let (mut one, mut other) = (site.browser(), site.browser());
    one.open(&link).await;
    other.open(&link).await;

    let (first, second) =
        tokio::join!(finish(&mut one, PASSWORD), finish(&mut other, NEW_PASSWORD));

    let mut statuses = [first.status, second.status];
    statuses.sort();
    assert_eq!(statuses, [200, 410]);
}

#[tokio::test]
async fn a_new_link_voids_the_last_and_ignores_the_host_header() {
    let site = TestConsole::start().await;
    let old = mailed_link(&site, paths::SIGN_UP, ADA).await;
    let mut browser = site.browser();
    for header in ["host", "x-forwarded-host"] {
        browser.headers.insert(header, "elsewhere.example".parse().unwrap());
    }
    ask_for_link(&mut browser, paths::SIGN_UP, ADA).await;

    let new = only_mail(&site).await;
    assert!(new.link().starts_with("http://localhost:8080/"));
    assert_eq!(site.browser().open(&old).await.status, 410);
    assert_eq!(site.browser().open(new.link()).await.status, 200);
}

#[tokio::test]
async fn a_mistake_stands_beside_its_field_and_keeps_the_input_and_the_link() {
    let site = TestConsole::start().await;
    let mut browser = site.browser();
    for typed in ["ada", "\"><b>@", "ada@example.com\r\nBcc: eve@example.com"] {
        let page = ask_for_link(&mut browser, paths::SIGN_UP, typed).await;
        assert_eq!(
            page.error("Email address").unwrap(),
            "Enter an address such as name@example.com."
        );
        assert_eq!(page.value("Email address"), typed.replace('\r', ""));
    }

    browser.open(&mailed_link(&site, paths::SIGN_UP, ADA).await).await;
    let page = finish(&mut browser, "too brief").await;
    assert!(page.hides("too brief").error("Password").unwrap().contains("at least 15"));
    assert_eq!((page.status.as_u16(), page.value("Your name")), (422, "Ada".into()));
    finish(&mut browser, PASSWORD).await.shows("Welcome");
}

#[tokio::test]
async fn someone_who_signs_up_on_the_way_to_a_page_arrives_there() {
    let site = TestConsole::start().await;
    let mut browser = site.browser();
    browser.open(paths::SESSIONS).await;
    browser.follow("Create an account").await;
    browser.submit("Send the link", &[("Email address", ADA)]).await;
    browser.open(only_mail(&site).await.link()).await;
    assert_eq!(finish(&mut browser, PASSWORD).await.path(), paths::SESSIONS);
}

#[tokio::test]
async fn closed_sign_ups_make_no_account_even_from_an_earlier_link() {
    let site = TestConsole::start().await;
    let mut early = site.browser();
    early.open(&mailed_link(&site, paths::SIGN_UP, ADA).await).await;
    let mut operator = site.operator("opal").await;
    operator.browser.open(paths::OPERATOR).await;
    operator
        .browser
        .submit("Save", &[("Anyone can sign up", "off")])
        .await
        .shows("Sign-ups are closed.");
    site.mail().await;

    site.browser().open("/").await.shows("by invitation").hides("Create an account");
    ask_for_link(&mut site.browser(), paths::SIGN_UP, "bob@example.com")
        .await
        .shows("Check your mail");
    assert!(!only_mail(&site).await.body.contains("token="));
    finish(&mut early, PASSWORD).await.shows("Sign-ups are closed.");

    operator.browser.submit("Save", &[("Anyone can sign up", "on")]).await;
    finish(&mut early, PASSWORD).await.shows("Welcome");
}

#[tokio::test]
async fn a_wrong_password_costs_one_hash_of_one_strength_whatever_the_address_is() {
    let site = TestConsole::start().await;
    for name in ["ada", "locked", "passwordless"] {
        site.person(name).await;
    }
    site.execute(
        "UPDATE users SET password_failures = 100 WHERE name = 'locked';
         UPDATE users SET password_hash = NULL WHERE name = 'passwordless'",
    )
    .await;
    let mut work = Vec::new();
    for name in ["ada", "locked", "passwordless", "nobody"] {
        crate::logs::start();
        let email = format!("{name}@example.com");
        sign_in(&mut site.browser(), &email, NEW_PASSWORD).await.shows(MISMATCH);
        let log = crate::logs::finish();
        let hashes = log.lines().filter_map(|line| line.split_once("compared a password "));
        work.push(Vec::from_iter(hashes.map(|(_, cost)| cost.to_owned())));
    }
    assert_eq!(work[0].len(), 1);
    assert!(work.iter().all(|hashes| *hashes == work[0]), "{work:?}");
}
