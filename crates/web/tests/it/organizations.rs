use domain::Role;
use store::memberships;
use testkit::TestConsole;
use web::paths;

use crate::steps::*;

#[tokio::test]
async fn a_short_name_is_checked_and_belongs_to_one_organization() {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await;
    site.organization("Acme", &ada).await;
    let browser = &mut ada.browser;
    browser.open(paths::NEW_ORGANIZATION).await;
    let label = "Short name (optional)";
    for (name, slug, problem) in [
        ("ACME", "", "is taken"),
        ("Other", " Acme ", "is taken"),
        ("Other", "a/b", "letters"),
        ("Other", "-a", "letters"),
        ("Other", &"a".repeat(40), "letters"),
        ("株式会社", "", "letters"),
    ] {
        let page = browser.submit("Create organization", &[("Name", name), (label, slug)]).await;
        assert!(page.error(label).unwrap().contains(problem), "{name} {slug}");
        assert_eq!((page.value("Name"), page.value(label)), (name.into(), slug.into()));
    }
    assert!(
        browser.submit("Create organization", &[(label, "KK")]).await.path().starts_with("/o/kk")
    );
    browser.open("/").await.shows("Acme").shows("株式会社");
    browser.open("/o/ACME").await.shows("Acme");
}

#[tokio::test]
async fn a_visitor_signs_in_comes_back_and_learns_only_how_to_ask_for_access() {
    let site = TestConsole::start().await;
    site.organization("Secret Project", &site.person("bob").await).await;
    site.person("ada").await;
    let mut browser = site.browser();
    browser.open("/o/secret-project?tab=1").await.hides("Secret Project");

    let page = browser.submit("Sign in", &[("Email address", ADA), ("Password", PASSWORD)]).await;

    assert_eq!((page.status.as_u16(), page.url.query()), (404, Some("tab=1")));
    page.shows("ask an owner of your team's organization to invite ada@example.com").hides("ecret");
    assert_eq!(browser.open("/o/%00").await.status, 404);
}

#[tokio::test]
async fn removal_suspension_and_a_required_second_factor_apply_on_the_next_request() {
    let site = TestConsole::start().await;
    let acme = site.organization("Acme", &site.person("bob").await).await;
    let mut ada = site.member("ada", &acme, Role::Member).await;
    assert_eq!(ada.browser.open("/o/acme").await.status, 200);

    site.execute("UPDATE organizations SET requires_mfa = true").await;
    assert_eq!(
        ada.browser.open("/o/acme").await.shows("Acme requires a second factor").path(),
        paths::SECURITY
    );
    site.add_authenticator_app(&mut ada).await;
    assert!(ada.browser.open("/o/acme").await.path().starts_with("/o/acme"));

    site.execute("UPDATE organizations SET suspended_at = now()").await;
    assert_eq!(ada.browser.open("/o/acme").await.shows("Acme is suspended").status, 403);
    ada.browser.open("/").await.shows("Suspended");

    site.execute("DELETE FROM memberships WHERE role = 'member'").await;
    assert_eq!(ada.browser.open("/o/acme").await.status, 404);
}

#[tokio::test]
async fn a_users_memberships_cross_tenants_for_that_user_and_that_call_only() {
    let site = TestConsole::start().await;
    let (ada, bob) = (site.person("ada").await, site.person("bob").await);
    for (name, owner) in [("Zeta", &ada), ("Bobs", &bob), ("acme", &ada)] {
        site.organization(name, owner).await;
    }
    let found = memberships::of_user(&site.console.db, ada.user.id).await.unwrap();
    assert_eq!(found.iter().map(|of| &of.org.name).collect::<Vec<_>>(), ["acme", "Zeta"]);

    let mut tx = site.console.db.global().await.unwrap();
    let mut rows = async |sql| {
        sqlx::query(sql).bind(ada.user.id).execute(tx.conn()).await.unwrap().rows_affected()
    };
    assert_eq!(rows("SELECT FROM memberships_of($1)").await, 2);
    assert_eq!(rows("SELECT FROM memberships WHERE user_id = $1").await, 0);
    rows("SELECT set_config('app.user_id', $1::text, true)").await;
    assert_eq!(rows("DELETE FROM memberships WHERE user_id = $1").await, 0);
}

#[tokio::test]
async fn the_last_owner_can_neither_leave_nor_be_demoted_but_the_organization_can_go() {
    let site = TestConsole::start().await;
    let acme = site.organization("Acme", &site.person("ada").await).await;
    for (sql, is_allowed) in [
        ("DELETE FROM memberships", false),
        ("UPDATE memberships SET role = 'admin'", false),
        ("DELETE FROM organizations", true),
    ] {
        let mut tx = site.console.db.tenant(acme.id).await.unwrap();
        assert_eq!(sqlx::query(sql).execute(tx.conn()).await.is_ok(), is_allowed, "{sql}");
    }
}
