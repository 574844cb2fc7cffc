use axum::http::{Method, StatusCode};
use chrono::TimeDelta;
use domain::Role;
use testkit::{Page, Person, TestConsole};
use web::paths;

use crate::people::{acme, set_role};

const NEW_ACCOUNT: [(&str, &str); 2] = [("Your name", "Nia"), ("Password", TestConsole::PASSWORD)];

async fn ask<'a>(owner: &'a mut Person, email: &str, role: &str) -> &'a Page {
    owner.browser.open("/o/acme/people/invite").await;
    owner.browser.submit("Send invitation", &[("Email address", email), ("Role", role)]).await
}

/// Returns the link that was mailed.
async fn invite(site: &TestConsole, owner: &mut Person, email: &str) -> String {
    ask(owner, email, "Admin").await.shows("An invitation is on its way");
    site.mail().await.pop().unwrap().link().to_owned()
}

async fn is_dead(site: &TestConsole, link: &str) -> bool {
    site.browser().open(link).await.status == StatusCode::GONE
}

#[tokio::test]
async fn someone_with_no_account_joins_while_sign_ups_are_closed() {
    let (site, _, mut olive) = acme().await;
    site.execute("UPDATE workspace SET sign_ups_open = false").await;
    let link = invite(&site, &mut olive, " Nia@Example.COM ").await;
    let token = link.split_once("token=").unwrap().1;
    let stored = site.query("SELECT encode(token_hash, 'hex') FROM invitations").await;
    assert_eq!((token.len(), stored), (43, vec![hex::encode(accounts::links::token_hash(token))]));

    site.browser().open(&link).await.shows("Join Acme");
    let mut nia = site.browser();
    nia.open(&link).await.shows("olive@example.com invites nia@example.com, with the admin role");
    let page =
        nia.submit("Create account and join", &[NEW_ACCOUNT[0], ("Password", "short")]).await;
    assert!(page.error("Password").is_some());
    assert_eq!(page.value("Your name"), "Nia");
    assert!(
        nia.submit("Create account and join", &NEW_ACCOUNT).await.path().starts_with("/o/acme")
    );
    nia.follow("People").await.shows("nia@example.com").shows("Your role is admin");
    assert!(is_dead(&site, &link).await);
}

#[tokio::test]
async fn an_invited_address_can_also_sign_up_the_usual_way_while_others_cannot() {
    let (site, _, mut olive) = acme().await;
    site.execute("UPDATE workspace SET sign_ups_open = false").await;
    invite(&site, &mut olive, "nia@example.com").await;
    let mut nia = site.browser();
    nia.post(paths::SIGN_UP, &[("email", "other@example.com")]).await;
    assert!(site.mail().await[0].subject.contains("sign-ups are closed"));
    nia.post(paths::SIGN_UP, &[("email", "nia@example.com")]).await;
    nia.open(site.mail().await[0].link()).await;
    nia.submit("Create account", &NEW_ACCOUNT).await;
    nia.submit("Join Acme", &[]).await.shows("You have joined Acme.");
}

#[tokio::test]
async fn an_invitation_works_only_for_its_address() {
    let (site, org, mut olive) = acme().await;
    let (_nia, mut rita) = (site.person("nia").await, site.person("rita").await);
    let link = invite(&site, &mut olive, "NIA@example.com").await;

    rita.browser.open(&link).await.shows("for another address").hides("Accept invitation");
    rita.browser.post(&link, &[]).await.shows("for another address");
    rita.browser.open(paths::ORGANIZATIONS).await.hides("Acme");
    let listed = format!("/organizations/invitations/{}", org.id);
    assert_eq!(rita.browser.post(&listed, &[]).await.status, StatusCode::GONE);
    assert_eq!(rita.browser.open("/o/acme").await.status, StatusCode::NOT_FOUND);
    olive.browser.open("/o/acme/audit").await.shows("Tried to accept the invitation to nia@");

    let mut holder = site.browser();
    let takeover = [("name", "Nia"), ("password", "a password of the holder's")];
    assert_eq!(holder.post(&link, &takeover).await.path(), paths::SIGN_IN);
    let credentials = [("Email address", "nia@example.com"), ("Password", TestConsole::PASSWORD)];
    holder.submit("Sign in", &credentials).await;
    holder.submit("Join Acme", &[]).await.shows("You have joined Acme.");
}

#[tokio::test]
async fn looking_up_an_invitation_leaves_other_tenants_rows_hidden() {
    let (site, _, mut olive) = acme().await;
    invite(&site, &mut olive, "nia@example.com").await;
    let mut tx = site.console.db.global().await.unwrap();
    let found = store::invitations::to(&mut tx, "nia@example.com", site.console.clock.now()).await;
    assert_eq!(found.unwrap().len(), 1);
    let seen = sqlx::query("SELECT FROM invitations").fetch_all(tx.conn()).await.unwrap();
    assert!(seen.is_empty());
}

#[tokio::test]
async fn of_two_acceptances_at_once_one_wins() {
    let (site, _, mut olive) = acme().await;
    let mut first = site.person("nia").await.browser;
    let mut second = first.clone();
    let link = invite(&site, &mut olive, "nia@example.com").await;
    let (one, other) =
        tokio::join!(first.fetch(Method::POST, &link, &[]), second.fetch(Method::POST, &link, &[]));
    let mut statuses = [one.status, other.status];
    statuses.sort();
    assert_eq!(statuses, [StatusCode::SEE_OTHER, StatusCode::GONE]);
}

#[tokio::test]
async fn a_link_ends_when_it_is_resent_revoked_or_seven_days_old() {
    let (site, _, mut olive) = acme().await;
    let first = invite(&site, &mut olive, "nia@example.com").await;
    olive.browser.submit("Resend to nia@example.com", &[]).await;
    let second = site.mail().await[0].link().to_owned();
    assert!(is_dead(&site, &first).await && !is_dead(&site, &second).await);
    olive.browser.submit("Revoke nia@example.com", &[]).await.shows("Nobody is waiting");
    assert!(is_dead(&site, &second).await);

    let third = invite(&site, &mut olive, "nia@example.com").await;
    site.console.clock.advance(TimeDelta::days(7) - TimeDelta::seconds(1));
    olive.browser.open("/o/acme/people").await.hides("Expired");
    assert!(!is_dead(&site, &third).await);
    site.console.clock.advance(TimeDelta::seconds(1));
    olive.browser.open("/o/acme/people").await.shows("Expired");
    assert!(is_dead(&site, &third).await);
}

#[tokio::test]
async fn an_invitation_dies_with_its_senders_right_to_give_it() {
    let (site, org, mut olive) = acme().await;
    let mut otto = site.member("otto", &org, Role::Owner).await;
    let link = invite(&site, &mut otto, "nia@example.com").await;
    set_role(&mut olive, "otto", "Admin").await;
    set_role(&mut olive, "otto", "Owner").await;
    assert!(is_dead(&site, &link).await, "promotion does not bring it back");

    let link = invite(&site, &mut otto, "nia@example.com").await;
    site.execute("UPDATE users SET suspended_at = now() WHERE name = 'otto'").await;
    assert!(is_dead(&site, &link).await);
    site.execute("UPDATE users SET suspended_at = NULL").await;
    olive.browser.follow("Manage otto").await;
    olive.browser.submit("Remove member", &[]).await;
    assert!(is_dead(&site, &link).await);
}

#[tokio::test]
async fn inviting_an_admin_or_an_owner_takes_a_step_up_that_keeps_what_was_typed() {
    let (site, _, mut olive) = acme().await;
    for role in ["Admin", "Owner"] {
        site.console.clock.advance(TimeDelta::minutes(10));
        assert_eq!(ask(&mut olive, "nia+ops@example.com", role).await.path(), paths::STEP_UP);
        assert!(site.mail().await.is_empty());
        olive.browser.submit("Confirm", &[("Password", TestConsole::PASSWORD)]).await;
        let page = olive.browser.submit("Send invitation", &[]).await;
        page.shows(&format!("nia+ops@example.com {role}"));
        assert_eq!(site.mail().await.len(), 1);
    }
    site.console.clock.advance(TimeDelta::minutes(10));
    ask(&mut olive, "ned@example.com", "Member").await.shows("An invitation is on its way");
}

#[tokio::test]
async fn a_wrong_address_is_said_beside_the_field() {
    let (_site, _, mut olive) = acme().await;
    for (typed, error) in [("nia", "Enter an address"), ("Olive@example.com", "a member already")] {
        let page = ask(&mut olive, typed, "Admin").await;
        assert!(page.error("Email address").unwrap().contains(error));
        assert_eq!([page.value("Email address"), page.value("Role")], [typed, "admin"]);
    }
}

#[tokio::test]
async fn invitations_cannot_carry_a_message_or_be_sent_in_bulk() {
    let (site, _, mut olive) = acme().await;
    olive.browser.post("/o/acme/admin", &[("name", "Win at http://prize.example")]).await;
    for _ in 0..3 {
        ask(&mut olive, "nia@example.com", "Member").await.shows("on its way");
    }
    assert_eq!(
        ask(&mut olive, "nia@example.com", "Member").await.header("retry-after"),
        Some("3600")
    );
    let mail = site.mail().await;
    assert_eq!(mail.len(), 3);
    assert!(!format!("{mail:?}").contains("prize"));

    for n in 3..=50 {
        olive.browser.ip = [192, 0, 2, n].into();
        let fields = [("email", &*format!("p{n}@example.com"))];
        let page = olive.browser.fetch(Method::POST, "/o/acme/people/invite", &fields).await;
        assert_eq!(page.status == StatusCode::TOO_MANY_REQUESTS, n == 50, "{n}");
    }
}
