use testkit::TestConsole;
use web::paths;

use crate::steps::*;

#[tokio::test]
async fn the_link_makes_one_operator_with_no_mail_and_leads_to_a_second_factor() {
    let site = TestConsole::start().await;
    let accounts = &site.console.accounts;
    site.person("bob").await;
    site.execute("UPDATE workspace SET sign_ups_open = false").await;
    let (old, link) =
        (accounts.operator_link().await.unwrap(), accounts.operator_link().await.unwrap());
    assert!(!accounts.has_operator().await.unwrap());
    let mut browser = site.browser();
    assert_eq!(browser.open(old.as_str()).await.status, 410);

    browser.open(link.as_str()).await;
    let details = |email| [("Your name", "Ada"), ("Email address", email), ("Password", PASSWORD)];
    browser
        .submit("Create account", &details("bob@example.com"))
        .await
        .shows("has an account already");
    let page = browser.submit("Create account", &details(ADA)).await;

    assert_eq!(page.shows("Operators need a second factor").path(), paths::SECURITY);
    assert!(accounts.has_operator().await.unwrap() && site.mail().await.is_empty());
    assert_eq!(site.browser().open(link.as_str()).await.status, 410);
}

#[tokio::test]
async fn an_operator_cannot_remove_their_last_second_factor() {
    let site = TestConsole::start().await;
    let mut opal = site.operator("opal").await.browser;
    assert_eq!(opal.follow("I have saved them").await.path(), paths::OPERATOR);
    opal.open(paths::SECURITY).await;
    opal.submit("Remove app", &[]).await.shows("An operator must keep a second factor");
    assert_eq!(opal.open(paths::OPERATOR).await.path(), paths::OPERATOR);
}

#[tokio::test]
async fn an_operator_ends_anyones_sessions_and_a_suspension_applies_at_once() {
    let site = TestConsole::start().await;
    let accounts = &site.console.accounts;
    let (opal, ada) = (caller(&site, &site.operator("opal").await).await, site.person("ada").await);
    accounts.end_sessions_of(&opal, ada.user.id).await.unwrap();
    assert!(!is_signed_in(&ada.browser).await);

    let again = past_password(&site).await;
    accounts.set_user_suspended(&opal, ada.user.id, true).await.unwrap();
    assert!(!is_signed_in(&again).await);
    sign_in(&mut site.browser(), ADA, NEW_PASSWORD).await.hides("suspended");
    sign_in(&mut site.browser(), ADA, PASSWORD).await.shows("This account is suspended");

    accounts.set_user_suspended(&opal, ada.user.id, false).await.unwrap();
    assert!(!is_signed_in(&again).await && is_signed_in(&past_password(&site).await).await);
}

#[tokio::test]
async fn sign_ups_stay_closed_where_mail_reaches_nobody() {
    let site = TestConsole::start_with(|config| config.mail_arrives = false).await;
    let mut opal = site.operator("opal").await;
    site.mail().await;
    opal.browser.post(paths::OPERATOR, &[("sign_ups_open", "true")]).await.shows("need mail");
    site.browser().post(paths::SIGN_UP, &[("email", "new@example.com")]).await;
    assert!(!site.mail().await[0].body.contains("token="), "no link is sent");
}
