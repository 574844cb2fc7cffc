use std::pin::pin;

use domain::OrgId;
use serde::{Deserialize, Serialize};
use sqlx::Executor;
use store::Db;
use store::jobs::{self, Job, Queue};
use testkit::{TestDatabase, soon};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

#[derive(Serialize, Deserialize)]
struct Chore {
    org: String,
}

impl Job for Chore {
    const NAME: &str = "chore";
}

async fn add(db: &Db, org: &str, count: usize) {
    let mut tx = db.global().await.unwrap();
    for _ in 0..count {
        jobs::enqueue(&mut tx, &Chore { org: org.into() }).await.unwrap();
    }
    tx.commit().await.unwrap();
}

#[tokio::test]
async fn a_job_starts_while_another_tenants_thousand_wait_and_none_of_those_ends() {
    let test = TestDatabase::create().await;
    add(test.db(), "acme", 1000).await;
    let (sender, mut started) = mpsc::unbounded_channel();
    let queue = Queue::new(test.db(), 128).sparing(16).handle(move |chore: Chore, _| {
        sender.send(chore.org).unwrap();
        std::future::pending()
    });
    let _worker = AbortOnDropHandle::new(tokio::spawn(async move { queue.drain().await }));
    for _ in 0..112 {
        assert_eq!(soon(started.recv()).await.unwrap(), "acme");
    }

    add(test.db(), "globex", 1).await;
    assert_eq!(soon(started.recv()).await.unwrap(), "globex");
    assert_eq!(jobs::depth(test.db()).await.unwrap(), 888);
}

#[tokio::test]
async fn tenants_take_turns_at_a_single_slot() {
    let test = TestDatabase::create().await;
    for (org, count) in [("c", 4), ("a", 2), ("b", 1)] {
        add(test.db(), org, count).await;
    }
    let (sender, started) = std::sync::mpsc::channel();
    let queue = Queue::new(test.db(), 1).handle(move |chore: Chore, _| {
        sender.send(chore.org).unwrap();
        async { Ok(()) }
    });
    queue.drain().await.unwrap();
    assert_eq!(String::from_iter(started.try_iter()), "cabcacc");
}

#[tokio::test]
async fn a_claim_does_not_read_through_a_backlog() {
    let test = TestDatabase::create().await;
    let mut owner = test.owner().await;
    add(test.db(), "globex", 1).await;
    // A claim's own session is the only one that can say what it has read so far.
    let spy = "CREATE TABLE rows_read (count bigint);
        CREATE FUNCTION spy() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
            INSERT INTO rows_read SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
            WHERE relnamespace = 'graphile_worker'::regnamespace AND relname ~ 'jobs';
            RETURN NULL;
        END $$;
        CREATE TRIGGER spy AFTER UPDATE OF attempts ON graphile_worker._private_jobs
        EXECUTE FUNCTION spy()";
    owner.execute(spy).await.unwrap();

    let (sender, mut started) = mpsc::unbounded_channel();
    let queue = Queue::new(test.db(), 3).handle(move |chore: Chore, _| {
        sender.send(chore.org).unwrap();
        std::future::pending()
    });
    let _worker = AbortOnDropHandle::new(tokio::spawn(async move { queue.drain().await }));
    soon(started.recv()).await.unwrap();

    let backlog = r#"SELECT FROM graphile_worker.add_jobs(array_fill(
        ('chore', '{"org": "acme"}', NULL, NULL, NULL, NULL, NULL, NULL)::graphile_worker.job_spec,
        ARRAY[5000]))"#;
    owner.execute(backlog).await.unwrap();
    soon(started.recv()).await.unwrap();
    let read = sqlx::query_scalar("SELECT max(count) FROM rows_read").fetch_one(&mut owner);
    let read: i64 = read.await.unwrap();
    assert!((1..100).contains(&read), "{read}");
}

#[tokio::test]
async fn one_tenant_cannot_hold_or_queue_for_every_connection() {
    let test = TestDatabase::create().await;
    let db = Db::connect(test.url(), 2).await.unwrap();
    let (acme, globex) = (OrgId::generate(), OrgId::generate());
    let first = db.tenant(acme).await.unwrap();
    let mut second = pin!(db.tenant(acme));

    tokio::select! {
        biased;
        _ = &mut second => panic!("it took the last connection"),
        other = db.tenant(globex) => other.unwrap(),
    };
    first.commit().await.unwrap();
    second.await.unwrap();
}
