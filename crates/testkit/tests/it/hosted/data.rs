//! What is kept of an organization: its expiry, its export and its deletion.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use http::StatusCode;
use serde_json::Value;
use testkit::soon;
use tokio_util::sync::CancellationToken;

use super::reviews::ready;
use super::{Hosted, Team};
use crate::world::Seen;
use crate::world::fixtures::{BUG, DOUBLE_REFUND, FINDING, README, TITLE};

/// The code, and the scripted model's summary, impact and fix, any of which could quote it.
const QUOTES: [&str; 4] = [BUG, "Changes the code.", "a wrong result", "Handle that case."];

/// The tables of any schema in which some row holds this text.
pub async fn holding(world: &Hosted, text: &str) -> Vec<String> {
    let rows = "query_to_xml(format('SELECT t::text FROM %I.%I t', schemaname, tablename), false, false, '')";
    let sql = format!(
        "SELECT tablename::text FROM pg_tables WHERE schemaname IN ('public', 'graphile_worker')
         AND strpos({rows}::text, '{text}') > 0 ORDER BY 1"
    );
    world.query(&sql).await
}

/// Every file and folder below.
fn entries(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    names.flat_map(|path| entries(&path).into_iter().chain([path.display().to_string()])).collect()
}

fn has_files_of(folder: &Path, team: &Team) -> bool {
    entries(folder)
        .iter()
        .any(|path| path.contains(&team.org.id.to_string()) || path.contains("trash/"))
}

async fn age(world: &Hosted, days: u32) {
    let earlier = format!("interval '{days} days'");
    world
        .execute(&format!(
            "UPDATE reviews SET finished_at = finished_at - {earlier};
             UPDATE saved_calls SET saved_at = saved_at - {earlier};
             UPDATE deliveries SET received_at = received_at - {earlier}"
        ))
        .await;
    world.workspace.worker.prune().await.unwrap();
}

#[tokio::test]
async fn code_expires_from_every_table_but_an_open_pull_request_keeps_its_findings() {
    let (world, mut team) = ready().await;
    let pull = team.repo.open_pull([DOUBLE_REFUND]);
    world.run_jobs().await;
    let first = pull.check().unwrap().details_url.unwrap();
    pull.push([README]);
    world.run_jobs().await;
    let latest = pull.check().unwrap().details_url.unwrap();

    age(&world, 29).await;
    team.owner.browser.open(&first).await.shows(BUG);
    assert_eq!(
        world.query("SELECT key FROM saved_calls UNION SELECT guid FROM deliveries").await,
        [""; 0]
    );
    age(&world, 2).await;
    team.owner.browser.open(&first).await.shows(TITLE).shows("have expired").hides(BUG);
    team.owner.browser.open(&latest).await.shows(BUG);

    pull.close();
    world.run_jobs().await;
    for words in QUOTES {
        assert!(holding(&world, words).await.contains(&"pull_requests".into()), "{words}");
    }
    age(&world, 0).await;
    for words in QUOTES {
        assert_eq!(holding(&world, words).await, [""; 0], "{words}");
    }
    let named = "SELECT report -> 'result' ->> 'repository' FROM reviews ORDER BY id LIMIT 1";
    assert_eq!(world.query(named).await, ["acme/shop"]);

    pull.reopen();
    pull.push([("README.md", "Refunds take two days.\n")]);
    world.run_jobs().await;
    assert_eq!(pull.findings(), [FINDING]);
    assert_eq!(pull.check().unwrap().conclusion.as_deref(), Some("failure"));
}

#[tokio::test]
async fn a_suspended_organizations_code_expires_though_its_pull_request_seems_open() {
    let (world, team) = ready().await;
    team.repo.open_pull([DOUBLE_REFUND]);
    world.run_jobs().await;
    world.query("UPDATE organizations SET suspended_at = now() RETURNING slug").await;
    age(&world, 31).await;
    assert_eq!(holding(&world, BUG).await, [""; 0]);
}

#[tokio::test]
async fn an_owner_who_keeps_no_code_is_left_with_none() {
    let (world, mut team) = ready().await;
    let (worker, work) = (&world.workspace.worker, world.folder.path());
    let pull = team.repo.open_pull([DOUBLE_REFUND]);
    world.run_jobs().await;
    pull.close();
    world.run_jobs().await;
    worker.prune().await.unwrap();
    worker.sweep_mirrors().await.unwrap();
    assert!(
        holding(&world, BUG).await.contains(&"saved_calls".into()) && has_files_of(work, &team)
    );

    assert_eq!(team.open("/admin/data").await.value("Days to keep code"), "30");
    let browser = &mut team.owner.browser;
    for days in ["31", "-1", "a week", ""] {
        let page = browser.submit("Save", &[("Days to keep code", days)]).await;
        assert_eq!(page.error("Days to keep code").unwrap(), "Enter a whole number from 0 to 30.");
    }
    browser.submit("Save", &[("Days to keep code", " 0 ")]).await.shows("kept for 0 days");
    worker.prune().await.unwrap();
    worker.sweep_mirrors().await.unwrap();
    assert_eq!(holding(&world, BUG).await, [""; 0]);
    assert!(!has_files_of(work, &team));
    assert_eq!(world.audit_log(&team.org).await.pop().unwrap(), "change_retention 0 days");
}

#[tokio::test]
async fn jobs_that_ran_out_of_attempts_are_forgotten_after_two_weeks() {
    let world = Hosted::start().await;
    world
        .execute(
            "SELECT graphile_worker.add_job('old', job_key => name)
             FROM unnest('{forgotten,recent,waiting}'::text[]) name;
             UPDATE graphile_worker._private_jobs SET last_error = 'no',
                 attempts = CASE key WHEN 'waiting' THEN 1 ELSE max_attempts END,
                 updated_at = now() - CASE key WHEN 'recent' THEN 13 ELSE 15 END * interval '1 day'
             WHERE key IS NOT NULL",
        )
        .await;
    world.workspace.worker.prune().await.unwrap();
    let left = "SELECT key FROM graphile_worker._private_jobs WHERE key IS NOT NULL ORDER BY 1";
    assert_eq!(world.query(left).await, ["recent", "waiting"]);
}

#[tokio::test]
async fn an_export_has_every_row_of_every_table_and_no_secret_or_stranger() {
    let (world, mut team) = ready().await;
    let rival = world.unconnected_team("Rival", "rita").await;
    team.repo.open_pull([DOUBLE_REFUND]);
    world.run_jobs().await;
    let org = team.org.id;
    world
        .execute(&format!(
            "INSERT INTO deliveries (org_id, guid) SELECT id, n FROM organizations, generate_series(1, 450) n;
             CREATE TABLE later (org_id uuid REFERENCES organizations, \"Day\" date, note json,
                                 token_hash bytea DEFAULT 'hush', PRIMARY KEY (org_id, \"Day\"));
             CALL wall_off('later');
             INSERT INTO later SELECT '{org}', current_date + n, E'[\\n\"\\\\u0000\"]' FROM generate_series(1, 201) n"
        ))
        .await;

    team.open("/admin/data").await;
    let export = team.owner.browser.submit("Export data", &[]).await.clone();
    assert!(export.header("content-disposition").unwrap().contains("acme-20"));
    let lines: Vec<Value> = export.body.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(
        lines.len(),
        export.body.lines().collect::<BTreeSet<_>>().len(),
        "a row is there twice"
    );
    let tables = "SELECT relname::text FROM pg_class WHERE relforcerowsecurity AND relname <> 'tenant_secrets'";
    for table in world.query(tables).await {
        let exported = lines.iter().filter(|line| line["table"] == table).count();
        let stored = format!("SELECT count(*)::text FROM {table} WHERE org_id = '{org}'");
        assert_eq!([exported.to_string()], *world.query(&stored).await, "{table}");
    }
    for shown in [BUG, "olive@example.com", "\"slug\":\"acme\"", "export_data"] {
        assert!(export.body.contains(shown), "{shown}");
    }
    for hidden in [Hosted::KEY, "_hash", "ciphertext", "rita", &rival.org.id.to_string()] {
        assert!(!export.body.contains(hidden), "{hidden}");
    }

    let mut statuses = Vec::new();
    for _ in 0..5 {
        statuses.push(team.owner.browser.post("/o/acme/admin/data/export", &[]).await.status);
    }
    assert_eq!(statuses[3..], [StatusCode::OK, StatusCode::TOO_MANY_REQUESTS]);
}

#[tokio::test]
async fn deleting_leaves_no_row_in_any_table_and_no_file_on_any_worker() {
    let (world, mut team) = ready().await;
    let (elsewhere, other) = world.another_worker().await;
    team.repo.open_pull([DOUBLE_REFUND]);
    world.run_jobs().await;
    team.repo.open_pull([README]);
    world.deliver().await;
    other.queue().drain().await.unwrap();
    let folders = [world.folder.path(), elsewhere.path()];
    assert!(folders.iter().all(|folder| has_files_of(folder, &team)));

    // Its first round is over once it has taken the turn to prune, so only the news can move it.
    let shutdown = CancellationToken::new();
    let pruning = tokio::spawn({
        let shutdown = shutdown.clone();
        async move { shutdown.run_until_cancelled(other.keep_pruning()).await.is_none() }
    });
    let pruned = "SELECT '' FROM workspace WHERE pruned_at > 'epoch'";
    soon(async { while world.query(pruned).await.is_empty() {} }).await;

    team.owner.browser.post("/o/acme/admin/delete", &[("name", "Acme")]).await.shows("is deleted");
    world.run_jobs().await;
    world.mail().await;
    let is_held = || folders.iter().any(|folder| has_files_of(folder, &team));
    soon(async {
        while is_held() {
            world.database.db().ping().await.unwrap()
        }
    })
    .await;
    shutdown.cancel();
    assert!(pruning.await.unwrap());

    for trace in [&team.org.id.to_string(), BUG, "shop", &team.repo.repository().id.to_string()] {
        assert_eq!(holding(&world, trace).await, [""; 0], "{trace}");
    }
    assert_eq!(holding(&world, ",acme,").await, ["account_events"], "only that it was deleted");
}
