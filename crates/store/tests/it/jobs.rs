use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use chrono::{TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use sqlx::Executor;
use store::jobs::{self, Attempt, Job, Queue};
use store::{Db, Heard, organizations};
use testkit::TestDatabase;
use tokio::sync::{Barrier, Semaphore, mpsc};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

#[derive(Serialize, Deserialize)]
struct Note {
    key: Option<String>,
    text: String,
}

impl Job for Note {
    const NAME: &str = "note";
    const MAX_ATTEMPTS: i16 = 2;

    fn key(&self) -> Option<String> {
        self.key.clone()
    }
}

fn note(text: &str) -> Note {
    Note { key: None, text: text.into() }
}

fn keyed(key: &str, text: &str) -> Note {
    Note { key: Some(key.into()), text: text.into() }
}

async fn add(db: &Db, job: impl Job) {
    let mut tx = db.global().await.unwrap();
    jobs::enqueue(&mut tx, &job).await.unwrap();
    tx.commit().await.unwrap();
}

/// Drains the queue, and gives the text of each note that ran, sorted.
async fn drain(db: &Db) -> Vec<String> {
    let (sender, ran) = std::sync::mpsc::channel();
    let queue = Queue::new(db, 4).handle(move |note: Note, _| {
        sender.send(note.text).unwrap();
        async { Ok(()) }
    });
    assert_eq!(queue.drain().await.unwrap(), [""; 0]);
    let mut texts = Vec::from_iter(ran.try_iter());
    texts.sort();
    texts
}

/// A running worker whose jobs each wait for a permit.
struct Worker {
    started: mpsc::UnboundedReceiver<String>,
    permits: Arc<Semaphore>,
    shutdown: CancellationToken,
    task: JoinHandle<store::Result<()>>,
}

impl Worker {
    fn start(db: &Db, concurrency: usize) -> Self {
        let (sender, started) = mpsc::unbounded_channel();
        let (permits, shutdown) = (Arc::new(Semaphore::new(0)), CancellationToken::new());
        let (gate, token) = (permits.clone(), shutdown.clone());
        let queue = Queue::new(db, concurrency).handle(move |note: Note, _| {
            sender.send(note.text).unwrap();
            let gate = gate.clone();
            async move { Ok(gate.acquire().await.map(|permit| permit.forget())?) }
        });
        let task = tokio::spawn(async move { queue.run(token).await });
        Self { started, permits, shutdown, task }
    }

    async fn next_start(&mut self) -> String {
        crate::soon(self.started.recv()).await.unwrap()
    }

    async fn stop(self) {
        self.shutdown.cancel();
        crate::soon(self.task).await.unwrap().unwrap();
    }
}

async fn drop_connections(test: &TestDatabase) {
    let others = "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
                  WHERE datname = current_database() AND pid <> pg_backend_pid()";
    test.owner().await.execute(others).await.unwrap();
}

#[tokio::test]
async fn a_job_exists_only_if_its_transaction_commits() {
    let test = TestDatabase::create().await;
    let org = organizations::ensure(test.db(), "acme").await.unwrap();
    let mut tx = test.db().tenant(org).await.unwrap();
    jobs::enqueue(&mut tx, &note("rolled back")).await.unwrap();
    drop(tx);
    let mut tx = test.db().tenant(org).await.unwrap();
    jobs::enqueue(&mut tx, &note("committed")).await.unwrap();
    tx.commit().await.unwrap();

    assert_eq!(jobs::depth(test.db()).await.unwrap(), 1);
    assert_eq!(drain(test.db()).await, ["committed"]);
    assert_eq!(jobs::depth(test.db()).await.unwrap(), 0);
}

#[tokio::test]
async fn a_job_replaces_a_waiting_one_of_the_same_kind_and_key() {
    #[derive(Serialize, Deserialize)]
    struct Other;
    impl Job for Other {
        const NAME: &str = "other";

        fn key(&self) -> Option<String> {
            Some("a".into())
        }
    }
    let test = TestDatabase::create().await;
    for job in [keyed("a", "old"), keyed("b", "other key"), keyed("a", "new")] {
        add(test.db(), job).await;
    }
    add(test.db(), Other).await;

    assert_eq!(drain(test.db()).await, ["new", "other key"]);
    assert_eq!(jobs::depth(test.db()).await.unwrap(), 1, "a kind with no handler waits");
}

#[tokio::test]
async fn a_job_added_under_the_key_of_a_running_one_runs_too() {
    let test = TestDatabase::create().await;
    let mut worker = Worker::start(test.db(), 2);
    for text in ["first", "second"] {
        add(test.db(), keyed("a", text)).await;
        assert_eq!(worker.next_start().await, text);
    }
}

#[tokio::test]
async fn a_delayed_job_waits_for_its_time() {
    let test = TestDatabase::create().await;
    let mut tx = test.db().global().await.unwrap();
    jobs::enqueue_at(&mut tx, &note("later"), Utc::now() + TimeDelta::hours(1)).await.unwrap();
    tx.commit().await.unwrap();

    assert_eq!(drain(test.db()).await, [""; 0]);
    assert_eq!(test.make_jobs_due().await, 1);
    assert_eq!(drain(test.db()).await, ["later"]);
}

#[tokio::test]
async fn an_error_or_a_panic_is_retried_until_the_attempts_run_out() {
    let test = TestDatabase::create().await;
    add(test.db(), note("doomed")).await;
    let queue = Queue::new(test.db(), 1).handle(async |_: Note, attempt: Attempt| {
        assert!(attempt.is_last, "a deliberate panic");
        anyhow::bail!("attempt {} met a \0NUL", attempt.number)
    });

    assert_eq!(queue.drain().await.unwrap(), ["the job panicked"]);
    test.make_jobs_due().await;
    assert_eq!(queue.drain().await.unwrap(), ["attempt 2 met a NUL"]);
    assert_eq!(test.make_jobs_due().await, 0);
}

#[tokio::test]
async fn a_hundred_jobs_run_at_once_on_a_small_pool() {
    let test = TestDatabase::create().await;
    for _ in 0..100 {
        add(test.db(), note("one of many")).await;
    }
    let all_started = Arc::new(Barrier::new(100));
    let queue = Queue::new(test.db(), 128).handle(move |_: Note, _| {
        let all_started = all_started.clone();
        async move {
            all_started.wait().await;
            Ok(())
        }
    });

    assert_eq!(crate::soon(queue.drain()).await.unwrap(), [""; 0]);
    assert_eq!(jobs::depth(test.db()).await.unwrap(), 0);
}

#[tokio::test]
async fn a_drain_also_runs_the_jobs_that_its_jobs_add() {
    let test = TestDatabase::create().await;
    add(test.db(), note("parent")).await;
    let (db, child_ran) = (test.db().clone(), Arc::new(AtomicBool::new(false)));
    let flag = child_ran.clone();
    let queue = Queue::new(test.db(), 1).handle(move |job: Note, _| {
        let (db, flag) = (db.clone(), flag.clone());
        async move {
            match job.text.as_str() {
                "parent" => add(&db, note("child")).await,
                _ => flag.store(true, Ordering::SeqCst),
            }
            Ok(())
        }
    });

    queue.drain().await.unwrap();
    assert!(child_ran.load(Ordering::SeqCst));
}

#[tokio::test]
async fn a_full_worker_leaves_jobs_for_the_others() {
    let test = TestDatabase::create().await;
    add(test.db(), note("first")).await;
    add(test.db(), note("second")).await;
    let mut worker = Worker::start(test.db(), 1);

    assert_eq!(worker.next_start().await, "first");
    assert_eq!(drain(test.db()).await, ["second"]);
}

#[tokio::test]
async fn a_shutdown_lets_a_quick_job_finish_and_returns_a_slow_one() {
    let test = TestDatabase::create().await;
    let mut worker = Worker::start(test.db(), 2);
    for text in ["quick", "slow"] {
        add(test.db(), note(text)).await;
        worker.next_start().await;
    }
    worker.shutdown.cancel();
    worker.permits.add_permits(1);
    worker.stop().await;

    assert_eq!(drain(test.db()).await, ["slow"]);
}

#[tokio::test]
async fn a_dead_workers_job_runs_again_once_its_heartbeat_is_stale() {
    let test = TestDatabase::create().await;
    add(test.db(), note("orphan")).await;
    let mut worker = Worker::start(test.db(), 1);
    worker.next_start().await;
    worker.task.abort();
    worker.task.await.unwrap_err();
    assert_eq!(drain(test.db()).await, [""; 0], "the heartbeat is still fresh");

    let age = "UPDATE graphile_worker._private_workers
               SET last_heartbeat_at = now() - interval '31 seconds'";
    test.owner().await.execute(age).await.unwrap();
    assert_eq!(drain(test.db()).await, ["orphan"]);
}

#[tokio::test]
async fn a_worker_outlasts_lost_connections_and_strands_no_job() {
    let test = TestDatabase::create().await;
    let db = Db::connect(test.url(), 1).await.unwrap();
    add(&db, note("cut off")).await;
    let mut worker = Worker::start(&db, 1);
    worker.next_start().await;

    let deny = "REVOKE DELETE ON graphile_worker._private_jobs FROM plumbline_service";
    test.owner().await.execute(deny).await.unwrap();
    drop_connections(&test).await;
    worker.permits.add_permits(1);

    assert_eq!(worker.next_start().await, "cut off", "its end could not be recorded");
    let allow = "GRANT DELETE ON graphile_worker._private_jobs TO plumbline_service";
    test.owner().await.execute(allow).await.unwrap();
    worker.permits.add_permits(1);
    worker.stop().await;
    assert_eq!(drain(&db).await, [""; 0]);
}

#[tokio::test]
async fn a_listener_hears_committed_messages_and_is_told_of_a_gap() {
    let test = TestDatabase::create().await;
    let mut listener = test.db().listen("news").await.unwrap();
    drop_connections(&test).await;
    assert_eq!(crate::soon(listener.next()).await, Heard::Gap);

    store::notify(&mut test.db().global().await.unwrap(), "news", "rolled back").await.unwrap();
    let mut tx = test.db().global().await.unwrap();
    store::notify(&mut tx, "news", "it's committed").await.unwrap();
    tx.commit().await.unwrap();

    assert_eq!(crate::soon(listener.next()).await, Heard::Payload("it's committed".into()));
}

#[tokio::test]
async fn the_backlog_and_the_workers_can_be_read() {
    let test = TestDatabase::create().await;
    let db = test.db();
    let mut worker = Worker::start(db, 1);
    add(db, note("running")).await;
    worker.next_start().await;
    add(db, note("waiting")).await;
    let mut tx = db.global().await.unwrap();
    jobs::enqueue_at(&mut tx, &note("later"), Utc::now() + TimeDelta::hours(1)).await.unwrap();
    tx.commit().await.unwrap();

    let notes = jobs::backlog(db).await.unwrap().remove(0);
    assert_eq!((notes.waiting, notes.running, notes.delayed, notes.failed), (1, 1, 1, 0));
    assert!(notes.waiting_since.is_some());
    let listed = jobs::workers::<Note>(db).await.unwrap().remove(0);
    assert_eq!((listed.is_alive, listed.jobs_held), (true, 1));
    assert!(jobs::workers::<jobs::TendPull>(db).await.unwrap().is_empty());

    worker.permits.add_permits(2);
    worker.stop().await;
    assert!(jobs::workers::<Note>(db).await.unwrap().is_empty());
}
