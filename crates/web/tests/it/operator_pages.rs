use axum::http::{Method, StatusCode};
use serde::{Deserialize, Serialize};
use store::jobs::{self, Job, Queue};
use testkit::TestConsole;
use web::paths;

use crate::people::acme;

#[derive(Serialize, Deserialize)]
struct Chore;

impl Job for Chore {
    const NAME: &str = "chore";
    const MAX_ATTEMPTS: i16 = 1;
}

#[tokio::test]
async fn organizations_are_searched_and_paged() {
    let (site, _, _) = acme().await;
    let mut opal = site.operator("opal").await;
    site.execute(
        "INSERT INTO organizations (id, slug, name)
         SELECT lpad(n::text, 32, '0')::uuid, 'shop-' || n, 'Shop ' || n FROM generate_series(1, 60) n",
    )
    .await;
    opal.browser.open("/operator/organizations").await.shows("Acme acme Active 1");
    let page = opal.browser.submit("Search", &[("Name", " SHOP ")]).await;
    assert_eq!(page.hides("Acme").texts("tr").len(), 1 + 50);
    assert_eq!(opal.browser.follow("Older").await.texts("tr").len(), 1 + 10);
    opal.browser.submit("Search", &[("Name", "%")]).await.shows("No organization matches");
}

#[tokio::test]
async fn a_suspended_organizations_people_are_told_why() {
    let (site, _, mut olive) = acme().await;
    let mut opal = site.operator("opal").await;
    site.mail().await;
    opal.browser.open("/operator/organizations").await;
    opal.browser.follow("Acme").await.shows("olive@example.com");
    let page = opal.browser.submit("Suspend organization", &[("Reason", " ")]).await;
    assert!(page.error("Reason").is_some());
    opal.browser
        .submit("Suspend organization", &[("Reason", "Unpaid <b>bill</b>.\nCall us.")])
        .await;

    let page = olive.browser.open("/o/acme/people").await.shows("Unpaid <b>bill</b>. Call us.");
    assert_eq!(page.status, StatusCode::FORBIDDEN);
    let mail = site.mail().await.remove(0);
    assert!(mail.to == "olive@example.com" && mail.body.contains("Call us."));

    opal.browser.submit("Restore organization", &[]).await.shows("Active");
    olive.browser.open("/o/acme/audit").await.shows("Suspended the organization").hides("opal");
    opal.browser.follow("Audit log").await.shows("Restored the organization acme opal@example.com");
}

#[tokio::test]
async fn an_operator_ends_sessions_and_suspends_and_restores_a_user() {
    let (site, _, mut olive) = acme().await;
    let mut opal = site.operator("opal").await;
    let credentials = [("email", "olive@example.com"), ("password", TestConsole::PASSWORD)];
    opal.browser.open("/operator/users").await;
    assert_eq!(
        opal.browser.submit("Search", &[("Name or address", "OLIVE@")]).await.texts("tr").len(),
        2
    );
    opal.browser.follow("olive").await.shows("Acme").shows("1 session");

    for button in ["End sessions", "Suspend account"] {
        assert_eq!(olive.browser.open("/o/acme/people").await.path(), "/o/acme/people");
        opal.browser.submit(button, &[]).await;
        assert_eq!(olive.browser.open("/o/acme").await.path(), paths::SIGN_IN);
        olive.browser.post(paths::SIGN_IN, &credentials).await;
    }
    olive.browser.page().shows("suspended");
    opal.browser.submit("Restore account", &[]).await;
    assert!(olive.browser.post(paths::SIGN_IN, &credentials).await.path().starts_with("/o/acme"));
}

#[tokio::test]
async fn the_last_operator_cannot_be_locked_out_even_by_two_at_once() {
    let site = TestConsole::start().await;
    let mut opal = site.operator("opal").await;
    let against_opal = format!("/operator/users/{}/suspend", opal.user.id);
    opal.browser.post(&against_opal, &[]).await.shows("with no operator");
    let confirmation = [("email", "opal@example.com")];
    opal.browser.post(paths::DELETE_ACCOUNT, &confirmation).await.shows("with no operator");

    let mut otis = site.operator("otis").await;
    let against_otis = format!("/operator/users/{}/suspend", otis.user.id);
    tokio::join!(
        opal.browser.fetch(Method::POST, &against_otis, &[]),
        otis.browser.fetch(Method::POST, &against_opal, &[]),
    );
    assert_eq!(site.query("SELECT name FROM users WHERE suspended_at IS NULL").await.len(), 1);
}

#[tokio::test]
async fn a_failed_job_is_shown_retried_and_discarded() {
    let site = TestConsole::start().await;
    let mut opal = site.operator("opal").await.browser;
    site.mail().await;
    opal.open("/operator/queue").await.shows("No worker is running").shows("The queue is empty");
    let mut tx = site.console.db.global().await.unwrap();
    jobs::enqueue(&mut tx, &Chore).await.unwrap();
    tx.commit().await.unwrap();
    site.execute(
        "UPDATE graphile_worker._private_jobs SET run_at = now() - interval '330 seconds';
         INSERT INTO graphile_worker._private_workers (id, last_heartbeat_at)
         VALUES ('awake', now()), ('asleep', now() - interval '1 hour')",
    )
    .await;
    let page = opal.open("/operator/queue").await;
    page.shows("chore 1 5 minutes 0 0 0").shows("1 worker at work");
    let rows = page.texts("tr");
    for (state, id) in [("Alive", "awake"), ("Silent", "asleep")] {
        assert!(rows.iter().any(|row| row.starts_with(state) && row.ends_with(id)), "{rows:?}");
    }

    let worker =
        Queue::new(&site.console.db, 1).handle(async |_: Chore, _| anyhow::bail!("<no> disk"));
    let id = site.query("SELECT id::text FROM graphile_worker._private_jobs").await.remove(0);
    for button in ["Retry", "Discard"] {
        assert_eq!(worker.drain().await.unwrap().len(), 1);
        let page = opal.follow("Failed jobs").await;
        page.shows("Given up").shows("1 of 1 attempts").shows("<no> disk");
        opal.submit(&format!("{button} job {id}"), &[]).await.shows("No job has failed");
    }
    opal.post(&format!("/operator/failures/{id}/retry"), &[]).await.shows("has moved on");
    opal.open("/operator/audit").await.shows(&format!("Discarded the job chore {id}"));
}

#[tokio::test]
async fn mail_is_not_discarded_while_it_has_attempts_nor_retried_once_it_is_gone() {
    let site = TestConsole::start().await;
    let mut opal = site.operator("opal").await.browser;
    let fail = "UPDATE graphile_worker._private_jobs SET last_error = 'refused' RETURNING id::text";
    let job = format!("/operator/failures/{}", site.query(fail).await[0]);
    opal.open("/operator/failures").await.shows("Will try again").hides("Discard");
    assert_eq!(opal.post(&format!("{job}/discard"), &[]).await.status, StatusCode::CONFLICT);

    site.execute("UPDATE graphile_worker._private_jobs SET attempts = max_attempts").await;
    opal.open("/operator/failures").await.shows("The letter is deleted").hides("Retry");
    opal.post(&format!("{job}/retry"), &[]).await.shows("That mail is gone");
}
