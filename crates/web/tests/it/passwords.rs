use argon2::password_hash::PasswordHasher;
use argon2::{Algorithm, Argon2, Params, Version};
use testkit::TestConsole;
use web::paths;

use crate::steps::*;

const BREACHED: &str = include_str!("../../../accounts/data/breached-passwords.txt");

#[tokio::test]
async fn any_15_to_256_characters_will_do_and_none_is_cut_off() {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await.browser;
    for (password, rule) in [("é".repeat(14), "at least 15"), ("é".repeat(257), "at most 256")] {
        let page = change_password(&mut ada, PASSWORD, &password).await;
        assert!(page.hides("maxlength").error("New password").unwrap().contains(rule));
    }

    let (shortest, longest) = (" ü".repeat(7) + " ", "é".repeat(255) + "z");
    change_password(&mut ada, PASSWORD, &shortest).await.shows("Your password is changed");
    change_password(&mut ada, &shortest, &longest).await.shows("Your password is changed");

    wait(&site, chrono::TimeDelta::days(3650));
    sign_in(&mut site.browser(), ADA, &longest.replace('z', "y")).await.shows(MISMATCH);
    sign_in(&mut site.browser(), ADA, &longest).await.shows("Welcome");
}

#[tokio::test]
async fn the_products_name_the_address_and_breached_passwords_are_refused() {
    let breached: Vec<_> = BREACHED.lines().filter(|line| line.len() >= 15).collect();
    assert!(breached.len() >= 3000);

    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await.browser;
    for (password, why) in [
        ("my PlumbLine password", "Plumbline"),
        ("Ada@example.com!", "your email address"),
        ("PasswordPassword", "stolen"),
        (breached[breached.len() - 1], "stolen"),
    ] {
        let page = change_password(&mut ada, PASSWORD, password).await;
        assert!(page.error("New password").unwrap().contains(why), "{password}");
    }
}

#[tokio::test]
async fn passwords_are_hashed_with_argon2id_and_signing_in_upgrades_a_weaker_hash() {
    const CURRENT: &str = "$argon2id$v=19$m=19456,t=2,p=1$";
    let site = TestConsole::start().await;
    site.person("ada").await;
    let stored = async || site.query("SELECT password_hash FROM users").await.remove(0);
    assert!(stored().await.starts_with(CURRENT));

    let weak =
        Argon2::new(Algorithm::Argon2id, Version::V0x13, Params::new(64, 1, 1, None).unwrap());
    let weak = weak.hash_password(PASSWORD.as_bytes()).unwrap().to_string();
    site.execute(&format!("UPDATE users SET password_hash = '{weak}'")).await;
    sign_in(&mut site.browser(), ADA, NEW_PASSWORD).await.shows(MISMATCH);
    assert_eq!(stored().await, weak);

    past_password(&site).await;
    assert!(stored().await.starts_with(CURRENT));
    assert!(is_signed_in(&past_password(&site).await).await);
}

#[tokio::test]
async fn a_change_needs_the_current_password_ends_other_sessions_and_is_mailed() {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await.browser;
    let other = past_password(&site).await;
    let reset_link = mailed_link(&site, paths::FORGOT_PASSWORD, ADA).await;

    assert!(
        change_password(&mut ada, "a guess", NEW_PASSWORD)
            .await
            .error("Current password")
            .is_some()
    );
    ada.post(paths::PASSWORD, &[("password", NEW_PASSWORD)])
        .await
        .shows("not your current password");
    assert!(is_signed_in(&other).await);

    change_password(&mut ada, PASSWORD, NEW_PASSWORD).await;
    assert!(is_signed_in(&ada).await && !is_signed_in(&other).await);
    assert!(only_mail(&site).await.body.contains("Your password was changed."));
    assert_eq!(site.browser().open(&reset_link).await.status, 410);
    sign_in(&mut site.browser(), ADA, PASSWORD).await.shows(MISMATCH);
}

#[tokio::test]
async fn a_reset_ends_all_sessions_and_links_signs_nobody_in_and_leaves_the_second_factor_on() {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await;
    let app = site.add_authenticator_app(&mut ada).await;
    ada.browser.post(paths::ADDRESS, &[("email", "eve@example.com")]).await;
    let mut halfway = past_password(&site).await;
    wait(&site, minutes(1));

    let mut resetter = reset_password(&site, ADA).await;

    assert!(only_mail(&site).await.body.contains("Your password was reset."));
    assert!(!is_signed_in(&resetter).await && !is_signed_in(&ada.browser).await);
    assert_eq!(site.query("SELECT email FROM links").await, [""; 0]);
    assert_eq!(enter_code(&mut halfway, &site.code(&app)).await.path(), paths::SIGN_IN);
    assert_eq!(sign_in(&mut resetter, ADA, NEW_PASSWORD).await.path(), paths::SECOND_FACTOR);
}
