use axum::http::{Method, StatusCode};
use chrono::TimeDelta;
use domain::Role;
use store::organizations::Organization;
use testkit::{Page, Person, TestConsole};
use web::paths;

/// The organization Acme, and its owner olive.
pub async fn acme() -> (TestConsole, Organization, Person) {
    let site = TestConsole::start().await;
    let olive = site.person("olive").await;
    let org = site.organization("Acme", &olive).await;
    (site, org, olive)
}

pub async fn set_role<'a>(owner: &'a mut Person, name: &str, role: &str) -> &'a Page {
    owner.browser.open("/o/acme/people").await;
    owner.browser.follow(&format!("Manage {name}")).await;
    owner.browser.submit("Save role", &[("Role", role)]).await
}

#[tokio::test]
async fn members_see_each_other_and_only_owners_see_the_controls() {
    let (site, org, mut olive) = acme().await;
    let mut mel = site.member("mel", &org, Role::Member).await;
    site.add_authenticator_app(&mut olive).await;
    olive.browser.post("/o/acme/people/invite", &[("email", "nia@example.com")]).await;
    mel.browser.post(paths::ACCOUNT, &[("name", "<b>Mel</b>")]).await;

    let page = mel.browser.open("/o/acme/people").await;
    page.shows("MFA on Owner").shows("<b>Mel</b> You").shows("MFA off Member");
    page.hides("Manage").hides("Invite").hides("nia@example.com");
    assert!(page.texts("b").is_empty());
}

#[tokio::test]
async fn a_new_role_and_a_removal_apply_on_the_next_request() {
    let (site, org, mut olive) = acme().await;
    let mut mel = site.member("mel", &org, Role::Member).await;
    for (role, status) in [("Admin", StatusCode::OK), ("Member", StatusCode::FORBIDDEN)] {
        set_role(&mut olive, "mel", role).await;
        assert_eq!(mel.browser.open("/o/acme/audit").await.status, status);
    }
    olive.browser.follow("Manage mel").await;
    olive.browser.submit("Remove member", &[]).await.shows("mel is no longer a member.");
    assert_eq!(mel.browser.open("/o/acme").await.status, StatusCode::NOT_FOUND);
}

#[tokio::test]
async fn making_an_owner_takes_a_step_up() {
    let (site, org, mut olive) = acme().await;
    let mut mel = site.member("mel", &org, Role::Member).await;
    site.console.clock.advance(TimeDelta::minutes(10));
    let path = format!("/o/acme/people/{}", mel.user.id);
    assert_eq!(olive.browser.post(&path, &[("role", "owner")]).await.path(), paths::STEP_UP);
    mel.browser.open("/o/acme/people").await.shows("Your role is member");
}

#[tokio::test]
async fn another_tenants_member_cannot_be_seen_or_changed() {
    let (site, _, mut olive) = acme().await;
    let rita = site.person("rita").await;
    site.organization("Rival", &rita).await;
    let path = format!("/o/acme/people/{}", rita.user.id);
    assert_eq!(olive.browser.open(&path).await.status, StatusCode::NOT_FOUND);
    for action in [path.clone(), path + "/remove"] {
        let page = olive.browser.post(&action, &[("role", "member")]).await;
        assert_eq!(page.status, StatusCode::NOT_FOUND);
    }
}

#[tokio::test]
async fn the_last_owner_stays_until_there_is_another() {
    let (site, org, mut olive) = acme().await;
    site.member("mel", &org, Role::Member).await;
    set_role(&mut olive, "olive", "Admin").await.shows("must keep an owner");
    let remove = format!("/o/acme/people/{}/remove", olive.user.id);
    olive.browser.post(&remove, &[]).await.shows("must keep an owner");
    olive.browser.post("/organizations/leave/acme", &[]).await.shows("must keep an owner");
    olive.browser.open("/organizations/leave/acme").await.shows("You are its only owner");
    olive.browser.open("/o/acme/audit?outcome=denied").await.shows("Tried to leave");

    set_role(&mut olive, "mel", "Owner").await;
    olive.browser.follow("Leave").await;
    olive.browser.submit("Leave organization", &[]).await.shows("You have left Acme.");
    assert_eq!(olive.browser.open("/o/acme").await.status, StatusCode::NOT_FOUND);
}

#[tokio::test]
async fn two_owners_acting_at_once_leave_one_owner() {
    let site = TestConsole::start().await;
    let (mut olive, mut otto) = (site.person("olive").await, site.person("otto").await);
    for (n, action) in ["leave", "{}", "{}/remove"].repeat(3).into_iter().enumerate() {
        let org = site.organization(&format!("org{n}"), &olive).await;
        let (org_id, otto_id) = (org.id, otto.user.id);
        site.execute(&format!(
            "INSERT INTO memberships VALUES ('{org_id}', '{otto_id}', 'owner', now())"
        ))
        .await;
        let against = |other: &Person| match action {
            "leave" => format!("/organizations/leave/org{n}"),
            _ => format!("/o/org{n}/people/{}", action.replace("{}", &other.user.id.to_string())),
        };
        let (against_otto, against_olive) = (against(&otto), against(&olive));
        let (one, other) = tokio::join!(
            olive.browser.fetch(Method::POST, &against_otto, &[("role", "member")]),
            otto.browser.fetch(Method::POST, &against_olive, &[("role", "member")]),
        );
        assert_ne!(one.status.is_client_error(), other.status.is_client_error(), "{action}");
        let owners =
            format!("SELECT '' FROM memberships WHERE org_id = '{org_id}' AND role = 'owner'");
        assert_eq!(site.query(&owners).await.len(), 1, "{action}");
    }
}

#[tokio::test]
async fn someone_who_is_shut_out_can_still_leave_and_the_last_owner_is_told_whom_to_ask() {
    let (site, org, mut olive) = acme().await;
    for (name, shut) in [("mel", "requires_mfa = true"), ("max", "suspended_at = now()")] {
        let mut browser = site.member(name, &org, Role::Member).await.browser;
        site.execute(&format!("UPDATE organizations SET {shut}")).await;
        browser.open(paths::ORGANIZATIONS).await;
        browser.follow("Leave Acme").await;
        browser.submit("Leave organization", &[]).await.shows("You have left Acme.");
        assert_eq!(browser.open("/o/acme").await.status, StatusCode::NOT_FOUND);
    }
    for path in ["/organizations/leave/acme", paths::DELETE_ACCOUNT] {
        olive.browser.open(path).await.shows("ask the service's operator");
    }
}

#[tokio::test]
async fn the_page_for_leaving_tells_an_outsider_nothing() {
    let (site, _, _) = acme().await;
    let mut rita = site.person("rita").await.browser;
    for method in [Method::GET, Method::POST] {
        let real = rita.fetch(method.clone(), "/organizations/leave/acme", &[]).await;
        let made_up = rita.fetch(method, "/organizations/leave/nobody", &[]).await;
        assert_eq!((real.status, real.body), (StatusCode::NOT_FOUND, made_up.body));
    }
}
