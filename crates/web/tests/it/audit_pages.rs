use domain::Role;
use testkit::Page;
use web::paths;

use crate::people::{acme, set_role};

#[tokio::test]
async fn the_log_says_who_did_what_from_where_and_when_and_who_was_denied() {
    let (site, org, mut olive) = acme().await;
    let mut mel = site.member("mel", &org, Role::Member).await;
    site.organization("Rival", &mel).await;
    mel.browser.ip = [192, 0, 2, 7].into();
    mel.browser.post("/o/acme/people/invite", &[("email", "nia@example.com")]).await;
    set_role(&mut olive, "mel", "Admin").await;

    let time = site.console.clock.now().format("%F %T UTC");
    let changed = format!(
        "Changed the role of mel@example.com from member to admin olive@example.com · 127.0.0.1 Done {time}"
    );
    let denied = format!(
        "Tried to use a page without access (POST /o/acme/people/invite) mel@example.com · 192.0.2.7 Denied {time}"
    );
    assert_eq!(
        olive.browser.follow("Audit log").await.hides("Rival").texts("li")[..2],
        [&*changed, &*denied]
    );

    for (filter, expected) in [
        (("Outcome", "Denied"), &denied),
        (("Email address", " MEL@example.com"), &denied),
        (("Action", "Change role"), &changed),
    ] {
        let url = olive.browser.submit("Filter", &[filter]).await.url.clone();
        assert_eq!(mel.browser.open(url.as_str()).await.texts("li"), [expected.as_str()]);
        olive.browser.follow("Clear").await;
    }
    olive.browser.open("/o/acme/audit?person=%25").await.shows("No entries match");
}

#[tokio::test]
async fn paging_keeps_the_filter_and_is_not_shifted_by_new_entries() {
    let (site, org, mut olive) = acme().await;
    let add = format!(
        "INSERT INTO audit_events (org_id, at, action, subject, succeeded)
         SELECT '{}', now(), 'from_another_release', n::text, n % 2 = 0 FROM generate_series(1, 220) n",
        org.id
    );
    site.execute(&add).await;
    let numbers = |page: &Page| -> Vec<u32> {
        let number = |entry: &String| entry.split(' ').nth(3).unwrap().parse().unwrap();
        page.texts("li").iter().map(number).collect()
    };
    let mut seen = numbers(olive.browser.open("/o/acme/audit?outcome=denied").await.hides("Newer"));
    site.execute(&add).await;
    let second = numbers(olive.browser.follow("Older").await);
    seen.extend(&second);
    seen.extend(numbers(olive.browser.follow("Older").await.hides("Older")));
    assert_eq!(seen, Vec::from_iter((1..220).step_by(2).rev()));
    assert_eq!(numbers(olive.browser.follow("Newer").await), second);
}

#[tokio::test]
async fn the_workspaces_log_has_accounts_and_nothing_of_a_tenants() {
    let (site, _, _) = acme().await;
    let mut opal = site.operator("opal").await;
    let wrong = [("email", "olive@example.com"), ("password", "not the right password")];
    site.browser().post(paths::SIGN_IN, &wrong).await;
    opal.browser.open("/operator/audit").await.shows("Created an operator's account").hides("Acme");
    let page = opal.browser.submit("Filter", &[("Account email", "olive@example.com")]).await;
    let entries = page.texts("li");
    assert!(entries[0].starts_with("Tried to sign in") && entries[0].contains("Denied"));
    assert!(entries.iter().all(|entry| entry.contains("olive@example.com")));
}
