use accounts::{Progress, Registration};
use domain::{GithubUserId, Role};
use testkit::TestConsole;
use web::paths;

use crate::steps::*;

const NEW: &str = "lovelace@example.com";

#[tokio::test]
async fn a_new_address_applies_once_confirmed_and_the_old_one_is_told() {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await.browser;
    let mut bob = site.person("bob").await.browser;
    ask_for_link(&mut ada, paths::ADDRESS, NEW).await.shows("Check your mail");
    let mail = only_mail(&site).await;
    assert_eq!(mail.to, NEW);
    sign_in(&mut site.browser(), NEW, PASSWORD).await.shows(MISMATCH);
    bob.post(mail.link(), &[]).await.shows("This link is for another account");
    let other = past_password(&site).await;

    ada.open(mail.link()).await;
    ada.submit("Use this address", &[]).await.shows(NEW);

    let notice = only_mail(&site).await;
    assert!(notice.to == ADA && notice.body.contains(NEW));
    assert!(!is_signed_in(&other).await);
    sign_in(&mut site.browser(), ADA, PASSWORD).await.shows(MISMATCH);
    sign_in(&mut site.browser(), NEW, PASSWORD).await.shows("Welcome");
}

#[tokio::test]
async fn another_accounts_address_can_be_neither_taken_nor_detected() {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await.browser;
    ask_for_link(&mut ada, paths::ADDRESS, NEW).await;
    let link = only_mail(&site).await.link().to_owned();
    site.person("lovelace").await;

    ada.post(&link, &[]).await.shows("has an account already");
    ask_for_link(&mut ada, paths::ADDRESS, NEW).await.shows("Check your mail");
    assert!(!only_mail(&site).await.body.contains("token="));
}

#[tokio::test]
async fn a_name_stays_text() {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await.browser;
    ada.open(paths::ACCOUNT).await;
    assert!(
        ada.submit("Save name", &[("Your name", &"a".repeat(81))])
            .await
            .error("Your name")
            .is_some()
    );
    assert_eq!(ada.submit("Save name", &[("Your name", "a\0b")]).await.status, 400);

    ada.open(paths::ACCOUNT).await;
    let page = ada.submit("Save name", &[("Your name", " <i>\"Ada\"\n& co</i> ")]).await;
    assert_eq!(page.shows("<i>\"Ada\" & co</i>").value("Your name"), "<i>\"Ada\" & co</i>");
    assert_eq!(page.texts("i"), [""; 0]);
}

#[tokio::test]
async fn a_last_owner_must_hand_over_before_deleting_their_account() {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await;
    site.add_authenticator_app(&mut ada).await;
    let acme = site.organization("Acme", &ada).await;
    ada.browser.open(paths::DELETE_ACCOUNT).await.shows("You are the only owner").shows("Acme");
    assert_eq!(ada.browser.post(paths::DELETE_ACCOUNT, &[("email", ADA)]).await.status, 422);

    let mut heir = site.member("bob", &acme, Role::Owner).await;
    site.mail().await;
    let confirm = "Type your email address to confirm";
    ada.browser.open(paths::DELETE_ACCOUNT).await;
    ada.browser.submit("Delete my account", &[(confirm, NEW)]).await.shows("not this account's");
    ada.browser
        .submit("Delete my account", &[(confirm, ADA)])
        .await
        .shows("Your account is deleted.");

    assert_eq!(only_mail(&site).await.to, ADA);
    assert_eq!(site.query("SELECT purpose FROM secrets").await, [""; 0]);
    sign_in(&mut ada.browser, ADA, PASSWORD).await.shows(MISMATCH);
    assert_eq!(heir.browser.open("/o/acme").await.status, 200);
}

#[tokio::test]
async fn of_two_owners_who_delete_their_accounts_at_once_one_stays() {
    let site = TestConsole::start().await;
    let ada = site.person("ada").await;
    let bob = site.member("bob", &site.organization("Acme", &ada).await, Role::Owner).await;
    let db = &site.console.db;
    let mut first = db.global().await.unwrap();
    store::users::delete(&mut first, ada.user.id).await.unwrap();

    let second = async { store::users::delete(&mut db.global().await?, bob.user.id).await };
    let commit_once_it_waits = async {
        let waiting = "SELECT query FROM pg_stat_activity
                       WHERE datname = current_database() AND wait_event_type = 'Lock'";
        while site.query(waiting).await.is_empty() {}
        first.commit().await.unwrap();
    };
    let (second, ()) = tokio::join!(second, testkit::soon(commit_once_it_waits));

    assert!(matches!(second, Err(store::Error::LastOwner)));
}

#[tokio::test]
async fn github_is_matched_by_id_and_is_only_a_first_factor() {
    let site = TestConsole::start().await;
    let (accounts, id) = (&site.console.accounts, GithubUserId(583_231));
    let mut ada = site.person("ada").await;
    let ip = ada.browser.ip;
    let same_address = Registration {
        email: ADA.parse().unwrap(),
        name: "Eve".into(),
        password: None,
        github_id: Some(id),
    };
    assert!(accounts.create_user(same_address, ip).await.is_err());
    assert!(accounts.user_with_github_id(id).await.unwrap().is_none());

    accounts.link_github(&caller(&site, &ada).await, id).await.unwrap();
    assert!(only_mail(&site).await.body.contains("GitHub account was added"));
    assert!(
        accounts.link_github(&caller(&site, &site.person("bob").await).await, id).await.is_err()
    );
    let progress = async || {
        let user = accounts.user_with_github_id(id).await.unwrap().unwrap();
        accounts.first_factor_passed(&user, "GitHub", ip).await.unwrap()
    };
    assert!(matches!(progress().await, Progress::Complete(_)));
    site.add_authenticator_app(&mut ada).await;
    assert!(matches!(progress().await, Progress::NeedsSecondFactor(_)));
}

#[tokio::test]
async fn github_cannot_be_removed_while_it_is_the_only_way_in() {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await;
    site.execute("UPDATE users SET password_hash = NULL, github_id = 1").await;
    sign_in(&mut site.browser(), ADA, "").await.shows(MISMATCH);

    let refusal =
        site.console.accounts.unlink_github(&caller(&site, &ada).await).await.unwrap_err();
    assert!(refusal.to_string().contains("your only way to sign in"));

    ada.browser.open(paths::SECURITY).await;
    ada.browser.follow("Set a password").await;
    ada.browser.submit("Save password", &[("New password", NEW_PASSWORD)]).await;
    site.console.accounts.unlink_github(&caller(&site, &ada).await).await.unwrap();
    assert!(caller(&site, &ada).await.user.github_id.is_none());
}

#[tokio::test]
async fn a_deleted_account_is_on_record_in_each_of_its_organizations_and_no_other() {
    let site = TestConsole::start().await;
    let mut olive = site.person("olive").await;
    let mut ada = site.member("ada", &site.organization("Acme", &olive).await, Role::Admin).await;
    site.organization("Other", &olive).await;
    let own = site.organization("Own", &ada).await;
    let logged = "SELECT slug || ' ' || actor_email FROM audit_events
                  JOIN organizations o ON o.id = org_id WHERE action = 'delete_account' ORDER BY 1";
    ada.browser.post(paths::DELETE_ACCOUNT, &[("email", ADA)]).await.shows("the only owner");
    assert_eq!(site.query(logged).await, [""; 0]);

    site.member("bob", &own, Role::Owner).await;
    ada.browser.post(paths::DELETE_ACCOUNT, &[("email", ADA)]).await.shows("is deleted");
    assert_eq!(site.query(logged).await, ["acme ada@example.com", "own ada@example.com"]);
    olive.browser.open("/o/acme/audit").await.shows("Deleted their account");
}
