use axum::http::StatusCode;
use domain::{Repository, Request, Role};
use store::jobs::{self, DropMirrors, Queue, Reconcile};
use store::{deliveries, repositories, requests};
use web::paths;

use crate::people::acme;

const CONFIRMATION: &str = "Type the organization's name to confirm";

#[tokio::test]
async fn a_renamed_organization_keeps_its_address() {
    let (_site, _, mut olive) = acme().await;
    olive.browser.open("/o/acme/admin").await;
    let long = "a".repeat(81);
    let page = olive.browser.submit("Save name", &[("Organization name", &long)]).await;
    assert_eq!(page.error("Organization name").unwrap(), "Use at most 80 characters.");
    assert_eq!(page.value("Organization name"), long);

    olive.browser.submit("Save name", &[("Organization name", " <i>Acme</i>  & Co ")]).await;
    let page = olive.browser.open("/o/acme/audit").await;
    page.shows("Renamed the organization from “Acme” to “<i>Acme</i> & Co”");
    assert!(page.texts("i").is_empty());
}

#[tokio::test]
async fn requiring_mfa_starts_with_the_owner_and_names_who_is_locked_out() {
    let (site, org, mut olive) = acme().await;
    let mut mel = site.member("mel", &org, Role::Member).await;
    olive.browser.open("/o/acme/admin/mfa").await.shows("this would lock you out");
    olive
        .browser
        .post("/o/acme/admin/mfa", &[("required", "true")])
        .await
        .shows("own account first");
    assert_eq!(mel.browser.open("/o/acme/people").await.path(), "/o/acme/people");

    site.add_authenticator_app(&mut olive).await;
    let page = olive.browser.open("/o/acme/admin/mfa").await;
    page.shows("1 member will be locked out").shows("mel (mel@example.com)");
    olive.browser.submit("Require MFA", &[]).await.shows("now required");
    assert_eq!(mel.browser.open("/o/acme").await.path(), paths::SECURITY);
    olive.browser.follow("People").await.shows("Locked out: no MFA");

    olive.browser.open("/o/acme/admin/mfa").await;
    olive.browser.submit("Make optional", &[]).await;
    assert_eq!(mel.browser.open("/o/acme/people").await.path(), "/o/acme/people");
}

#[tokio::test]
async fn deleting_leaves_no_row_of_the_tenant_and_spares_the_others() {
    let (site, org, mut olive) = acme().await;
    let mut mel = site.member("mel", &org, Role::Member).await;
    site.organization("Rival", &mel).await;
    olive.browser.post("/o/acme/people/invite", &[("email", "nia@example.com")]).await;
    let id = org.id;
    site.execute(&format!(
        "INSERT INTO installations VALUES (7, '{id}', 'acme', true);
         INSERT INTO repositories (org_id, id, installation_id, owner, name)
         VALUES ('{id}', 1, 7, 'acme', 'shop');
         INSERT INTO pull_requests (org_id, id, repository_id, number) VALUES ('{id}', '{id}', 1, 1)"
    ))
    .await;
    let mut tx = site.console.db.global().await.unwrap();
    jobs::enqueue(&mut tx, &Reconcile { org: id }).await.unwrap();
    tx.commit().await.unwrap();
    let tables_naming_it = format!(
        "SELECT tablename::text FROM pg_tables WHERE schemaname IN ('public', 'graphile_worker')
         AND query_to_xml(format('SELECT t::text FROM %I.%I t', schemaname, tablename),
                          false, false, '')::text
             LIKE '%{id}%'"
    );
    assert!(site.query(&tables_naming_it).await.len() >= 8);

    olive.browser.open("/o/acme/admin/delete").await.shows("every review");
    let page = olive.browser.submit("Delete this organization", &[(CONFIRMATION, "Rival")]).await;
    assert!(page.error(CONFIRMATION).is_some());
    let page = olive.browser.submit("Delete this organization", &[(CONFIRMATION, " acme ")]).await;
    page.shows("Acme is deleted.");

    let worker = Queue::new(&site.console.db, 1).handle(async |_: DropMirrors, _| Ok(()));
    assert_eq!(site.query(&tables_naming_it).await, ["_private_jobs"], "its mirrors must go");
    worker.drain().await.unwrap();
    assert_eq!(site.query(&tables_naming_it).await, [""; 0]);
    assert_eq!(site.query("SELECT id::text FROM installations").await, [""; 0]);
    assert_eq!(mel.browser.open("/o/acme").await.status, StatusCode::NOT_FOUND);
    mel.browser.open("/o/rival/audit").await.shows("Created the organization “Rival”");
    assert_eq!(site.mail().await.pop().unwrap().subject, "acme is deleted from Plumbline");
}

/// Covers the tables that the test above leaves empty, and those still to come.
#[tokio::test]
async fn every_tenant_table_is_emptied_with_its_organization() {
    let site = testkit::TestConsole::start().await;
    let left_behind = "
        WITH RECURSIVE emptied(id) AS (
            SELECT 'organizations'::regclass::oid
            UNION
            SELECT conrelid FROM pg_constraint JOIN emptied ON confrelid = id
            WHERE confdeltype = 'c' AND NOT EXISTS (
                SELECT FROM pg_attribute
                WHERE attrelid = conrelid AND attnum = ANY(conkey) AND NOT attnotnull))
        SELECT relname::text FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
        WHERE attname = 'org_id' AND relkind IN ('r', 'p') AND c.oid NOT IN (TABLE emptied)";
    site.execute("CREATE TABLE forgotten (org_id uuid NOT NULL)").await;
    assert_eq!(site.query(left_behind).await, ["forgotten"]);
}

#[tokio::test]
async fn deleting_waits_for_a_webhook_that_is_being_recorded() {
    let (site, org, mut olive) = acme().await;
    let shop = Repository { id: 1.into(), owner: "acme".into(), name: "shop".into() };
    let change = Request::Changed { hint: None };
    let mut tx = site.console.db.tenant(org.id).await.unwrap();
    repositories::put(&mut tx, 7.into(), &[&shop]).await.unwrap();
    requests::send(&mut tx, shop.id, 1, &change).await.unwrap();
    tx.commit().await.unwrap();

    let mut tx = site.database.db().tenant(org.id).await.unwrap();
    deliveries::record(&mut tx, "guid").await.unwrap();
    let webhook = async {
        let blocked = "SELECT '' FROM pg_stat_activity
                       WHERE datname = current_database() AND wait_event_type = 'Lock'";
        while site.query(blocked).await.is_empty() {}
        requests::send(&mut tx, shop.id, 1, &change).await.unwrap();
        tx.commit().await.unwrap();
    };
    let (page, ()) =
        tokio::join!(olive.browser.post("/o/acme/admin/delete", &[("name", "Acme")]), webhook);
    page.shows("Acme is deleted.");
}
