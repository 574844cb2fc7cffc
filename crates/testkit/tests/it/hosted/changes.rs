//! What follows when something changes on GitHub, or the organization loses its right to work.

use chrono::{TimeDelta, Utc};
use domain::Role;
use http::StatusCode;
use store::organizations;
use web::paths;

use super::{Hosted, Team};
use crate::world::Seen;
use crate::world::fixtures::*;

const NOT_SET_UP: &str = "skipped:not_set_up";

async fn suspend(world: &Hosted, team: &Team, suspended: bool) {
    let mut tx = world.console.db.tenant(team.org.id).await.unwrap();
    organizations::set_suspended(&mut tx, suspended.then(Utc::now)).await.unwrap();
    tx.commit().await.unwrap();
}

fn mirrors(world: &Hosted) -> usize {
    let entries = std::fs::read_dir(world.folder.path().join("work/mirrors")).unwrap().flatten();
    entries.filter(|entry| entry.path().extension().is_some_and(|end| end == "git")).count()
}

#[tokio::test]
async fn with_no_key_a_review_is_skipped_unread_and_links_to_the_console() {
    let world = Hosted::without_app(Hosted::PUBLIC_URL, "[review]\ncli = 'claude'").await;
    world.operator_with_app().await;
    let team = world.acme().await;
    let pull = team.repo.open_pull([DOUBLE_REFUND]);
    world.run_jobs().await;

    assert_eq!(world.attempts(&team.org).await, [NOT_SET_UP]);
    let id = world.query("SELECT id::text FROM reviews").await.remove(0);
    let link = format!("https://plumbline.example/o/acme/reviews/{id}");
    assert_eq!(
        (&*pull.conclusion(), pull.check().unwrap().details_url),
        ("neutral", Some(link.clone()))
    );
    let summary = pull.check().unwrap().summary;
    assert!(summary.contains("No model key") && summary.contains(&link), "{summary}");
    assert!(world.model.requests().is_empty());

    let mirror = format!("work/mirrors/{}_{}.git", team.org.id, team.repo.repository().id);
    let fetched = std::fs::read_to_string(world.folder.path().join(mirror).join("commits"));
    let fetched = fetched.unwrap();
    assert!(fetched.contains(team.repo.tip("main").as_str()));
    assert!(!fetched.contains(pull.head().as_str()));
}

#[tokio::test]
async fn an_event_goes_to_its_installations_tenant_and_an_unlinked_ones_to_nobody() {
    let world = Hosted::start().await;
    let (acme, mut rival) = (world.acme().await, world.unconnected_team("Rival", "rita").await);
    rival.repo.add();
    rival.repo.open_pull([README]);
    assert_eq!(world.deliver().await, [StatusCode::OK; 3]);
    assert_eq!(world.query("SELECT payload::text FROM graphile_worker._private_jobs WHERE run_at <= now() AND payload::text LIKE '%org%'").await, [""; 0]);

    rival.connect().await;
    acme.repo.open_pull([README]);
    world.run_jobs().await;
    assert_eq!(world.attempts(&acme.org).await, [NOT_SET_UP]);
    assert_eq!(world.attempts(&rival.org).await, [""; 0], "what was open before is left alone");
    assert!(world.github.requests("GET /app/installations$").is_empty());
}

#[tokio::test]
async fn repositories_and_accounts_are_followed_through_every_change_of_name_and_access() {
    let world = Hosted::start().await;
    let mut team = world.acme().await;
    let shows = async |team: &mut Team, expected: &[&str]| {
        world.run_jobs().await;
        assert_eq!(team.repositories().await, expected);
    };
    let api = world.github.create_repo("acme/api", SHOP);
    shows(&mut team, &["acme/api", "acme/shop"]).await;
    api.rename("web");
    shows(&mut team, &["acme/shop", "acme/web"]).await;
    api.remove();
    shows(&mut team, &["acme/shop"]).await;
    api.add();
    world.github.rename_account("acme", "apex");
    shows(&mut team, &["apex/shop", "apex/web"]).await;
    api.delete();
    shows(&mut team, &["apex/shop"]).await;

    team.repo.installation().suspend();
    shows(&mut team, &[]).await;
    team.open("/repositories").await.shows("apex Suspended");
    team.repo.installation().unsuspend();
    shows(&mut team, &["apex/shop"]).await;
    team.repo.installation().uninstall();
    shows(&mut team, &[]).await;
    assert_eq!(
        world.audit_log(&team.org).await[2..],
        [
            "rename_github_account acme to apex",
            "suspend_installation apex",
            "resume_installation apex",
            "uninstall_github_app apex"
        ]
    );
    world.run_later().await;
    let polls = "SELECT key FROM graphile_worker._private_jobs WHERE key LIKE 'reconcile:%'";
    assert_eq!(world.query(polls).await, [""; 0]);
}

#[tokio::test]
async fn a_transferred_repository_moves_on_and_its_history_stays() {
    let world = Hosted::start().await;
    let (mut acme, mut rival) = (world.acme().await, world.unconnected_team("Rival", "rita").await);
    rival.connect().await;
    let pull = acme.repo.open_pull([README]);
    world.run_jobs().await;

    acme.repo.rename("store");
    world.run_jobs().await;
    acme.repo.transfer("rival");
    world.run_jobs().await;
    assert_eq!(rival.repositories().await, ["rival/shop", "rival/store"]);
    world.run_later().await;
    assert_eq!((acme.repositories().await.len(), mirrors(&world)), (0, 0));

    pull.push([FIXED_REFUND]);
    world.run_jobs().await;
    assert_eq!(world.attempts(&acme.org).await, [NOT_SET_UP]);
    assert_eq!(world.attempts(&rival.org).await, [NOT_SET_UP]);
}

#[tokio::test]
async fn disconnecting_stops_a_turn_in_flight_and_every_worker_drops_its_mirror() {
    let world = Hosted::start().await;
    let mut team = world.acme().await;
    team.repo.open_pull([README]);
    world.run_jobs().await;
    let (pull, hold) = (team.repo.open_pull([DOUBLE_REFUND]), world.github.hold("GET .*/pulls/2$"));
    let worker = world.start_worker().await;
    hold.arrived().await;
    team.open(&format!("/repositories/accounts/{}/disconnect", team.repo.installation_id())).await;
    team.owner.browser.submit("Disconnect acme", &[]).await;
    hold.release();
    worker.await.unwrap();
    world.run_jobs().await;
    assert_eq!((&*pull.conclusion(), pull.bot_comments().len(), mirrors(&world)), ("none", 0, 0));
    assert_eq!(world.attempts(&team.org).await, [NOT_SET_UP, "failed:github"]);

    let left_on_another_worker =
        format!("work/mirrors/{}_{}.git", team.org.id, team.repo.repository().id);
    std::fs::create_dir(world.folder.path().join(left_on_another_worker)).unwrap();
    world.workspace.worker.sweep_mirrors().await.unwrap();
    assert_eq!(mirrors(&world), 0);
}

#[tokio::test]
async fn a_suspended_organization_costs_no_call_to_github_and_resumes_by_itself() {
    let world = Hosted::start().await;
    let team = world.acme().await;
    let queued = team.repo.open_pull([README]);
    world.deliver().await;
    suspend(&world, &team, true).await;
    let (later, calls) = (team.repo.open_pull([FIXED_REFUND]), world.github.requests("").len());
    world.run_later().await;
    assert_eq!((world.github.requests("").len(), &*queued.conclusion()), (calls, "none"));

    suspend(&world, &team, false).await;
    world.run_later().await;
    assert_eq!(later.conclusion(), "neutral");
}

#[tokio::test]
async fn thousands_of_repositories_are_paged_and_searched_and_a_member_only_reads() {
    let world = Hosted::start().await;
    let mut team = world.acme().await;
    team.repo.copy_as((1..5000).map(|number| format!("service-{number:04}")));
    team.open("/repositories").await;
    team.owner.browser.submit("Refresh", &[]).await.shows("5000 repositories");

    let mut browser = world.member("mel", &team.org, Role::Member).await.browser;
    let page = browser.open("/o/acme/repositories").await.hides("Disconnect").hides("Previous");
    assert_eq!(page.texts("td").len(), 50);
    assert_eq!(browser.follow("Next").await.texts("td")[0], "acme/service-0051");
    browser.submit("Search", &[("Find a repository", " E/Service-49 ")]).await;
    assert_eq!(browser.follow("Next").await.hides("Next").texts("td")[49], "acme/service-4999");
    browser.submit("Search", &[("Find a repository", "%")]).await.shows("No repository matches");
}

#[tokio::test]
async fn deleting_or_disconnecting_mid_review_hangs_up_on_the_model_and_leaves_no_job() {
    for is_deleted in [true, false] {
        let world = Hosted::start().await;
        let mut team = world.acme().await;
        team.add_key("main", &world.model).await;
        let (pull, calls) = (team.repo.open_pull([DOUBLE_REFUND]), world.model.requests().len());
        world.model.hold();
        let worker = world.start_worker().await;
        world.model.arrived(calls + 1).await;
        let head = world.github.until(|| pull.check()).await.head;

        let (rest, done) = match is_deleted {
            true => ("admin/delete".to_owned(), "Acme is deleted"),
            false => (
                format!("repositories/accounts/{}/disconnect", team.repo.installation_id()),
                "The account is disconnected",
            ),
        };
        team.owner.browser.post(&format!("/o/acme/{rest}"), &[("name", "Acme")]).await.shows(done);
        world.model.hung_up(1).await;
        worker.await.unwrap();
        pull.push([FIXED_REFUND]);
        world.run_later().await;

        let jobs = "SELECT payload::text FROM graphile_worker._private_jobs
                    WHERE payload ->> 'org' IS NOT NULL";
        assert_eq!(world.query(jobs).await, [""; 0]);
        assert_eq!((pull.bot_comments().len(), pull.findings().len(), mirrors(&world)), (0, 0, 0));
        assert_eq!(team.repo.check(&head).unwrap().conclusion.unwrap(), "cancelled");
    }
}

#[tokio::test]
async fn an_organization_has_github_asked_again_twenty_times_an_hour_and_not_while_shut_out() {
    let world = Hosted::start().await;
    let mut team = world.acme().await;
    let arrival =
        format!("{}?installation_id={}", paths::GITHUB_SETUP, team.repo.installation_id());
    let (browser, refresh) = (&mut team.owner.browser, "/o/acme/repositories/refresh");
    let calls = || world.github.requests("").len();

    let before = calls();
    world.execute("UPDATE organizations SET requires_mfa = true").await;
    assert_eq!((browser.open(&arrival).await.path(), calls()), (paths::SECURITY, before));
    world.execute("UPDATE organizations SET requires_mfa = false").await;

    for _ in 0..20 {
        browser.post(refresh, &[]).await.shows("GitHub has been asked again");
    }
    let before = calls();
    assert_eq!(browser.post(refresh, &[]).await.status, StatusCode::TOO_MANY_REQUESTS);
    assert_eq!((browser.open(&arrival).await.path(), calls()), ("/o/acme/repositories", before));
    world.console.clock.advance(TimeDelta::hours(1));
    browser.post(refresh, &[]).await.shows("GitHub has been asked again");
}
