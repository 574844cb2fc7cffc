use std::pin::pin;
use std::task::Poll;

use domain::OrgId;
use sqlx::{Executor, PgConnection};
use store::{Db, organizations};
use testkit::TestDatabase;

pub const CREATE_NOTES: &str = "
    CREATE TABLE notes (org_id uuid NOT NULL, id serial, text text NOT NULL);
    CALL wall_off('notes')";

/// Two tenants with a note each, behind a pool of one connection.
struct Neighbours {
    test: TestDatabase,
    db: Db,
    acme: OrgId,
    globex: OrgId,
}

impl Neighbours {
    async fn create() -> Self {
        let test = TestDatabase::create().await;
        test.owner().await.execute(CREATE_NOTES).await.unwrap();
        let db = Db::connect(test.url(), 1).await.unwrap();
        let (acme, globex) = (with_note(&db, "acme").await, with_note(&db, "globex").await);
        Self { test, db, acme, globex }
    }

    async fn unscoped_notes(&self) -> Vec<String> {
        notes(self.db.global().await.unwrap().conn()).await
    }
}

pub async fn with_note(db: &Db, slug: &str) -> OrgId {
    let org = organizations::ensure(db, slug).await.unwrap();
    let mut tx = db.tenant(org).await.unwrap();
    write(tx.conn(), org, slug).await.unwrap();
    tx.commit().await.unwrap();
    org
}

pub async fn notes(conn: &mut PgConnection) -> Vec<String> {
    sqlx::query_scalar("SELECT text FROM notes ORDER BY text").fetch_all(conn).await.unwrap()
}

async fn write(conn: &mut PgConnection, org: OrgId, text: &str) -> sqlx::Result<()> {
    let insert = sqlx::query("INSERT INTO notes (org_id, text) VALUES ($1, $2)");
    insert.bind(org).bind(text).execute(conn).await.map(drop)
}

#[tokio::test]
async fn a_query_that_forgets_its_filter_touches_only_its_own_tenant() {
    let both = Neighbours::create().await;
    let mut tx = both.db.tenant(both.acme).await.unwrap();
    assert_eq!(notes(tx.conn()).await, ["acme"]);
    tx.conn().execute("DELETE FROM notes").await.unwrap();
    tx.commit().await.unwrap();

    assert_eq!(notes(&mut both.test.owner().await).await, ["globex"]);
}

#[tokio::test]
async fn the_pool_is_bound_by_row_security_though_its_url_is_a_superusers() {
    let both = Neighbours::create().await;
    assert_eq!(notes(&mut both.test.owner().await).await, ["acme", "globex"]);
    assert_eq!(both.unscoped_notes().await, [""; 0]);
}

#[tokio::test]
async fn a_row_cannot_be_written_for_another_tenant() {
    let both = Neighbours::create().await;
    let mut tx = both.db.tenant(both.acme).await.unwrap();
    let error = write(tx.conn(), both.globex, "planted").await.unwrap_err();
    assert!(error.to_string().contains("row-level security"), "{error}");
    drop(tx);

    let mut tx = both.db.tenant(both.acme).await.unwrap();
    let moved = sqlx::query("UPDATE notes SET org_id = $1").bind(both.globex).execute(tx.conn());
    assert!(moved.await.unwrap_err().to_string().contains("row-level security"));
}

#[tokio::test]
async fn the_service_role_cannot_take_a_wall_down() {
    let both = Neighbours::create().await;
    for statement in [
        "TRUNCATE notes",
        "ALTER TABLE notes DISABLE ROW LEVEL SECURITY",
        "DROP POLICY tenant ON notes",
        "DELETE FROM _sqlx_migrations",
    ] {
        let error = both.db.global().await.unwrap().conn().execute(statement).await.unwrap_err();
        assert_eq!(error.as_database_error().unwrap().code().unwrap(), "42501", "{statement}");
    }
}

#[tokio::test]
async fn a_scope_ends_with_a_commit_a_rollback_or_an_error() {
    let both = Neighbours::create().await;
    both.db.tenant(both.acme).await.unwrap().commit().await.unwrap();
    assert_eq!(both.unscoped_notes().await, [""; 0]);

    drop(both.db.tenant(both.acme).await.unwrap());
    assert_eq!(both.unscoped_notes().await, [""; 0]);

    both.db.tenant(both.acme).await.unwrap().conn().execute("SELECT 1 / 0").await.unwrap_err();
    assert_eq!(both.unscoped_notes().await, [""; 0]);
}

#[tokio::test]
async fn a_scope_ends_wherever_its_task_is_cancelled() {
    let both = Neighbours::create().await;
    for waits in 0.. {
        let work = async {
            let mut tx = both.db.tenant(both.acme).await.unwrap();
            tx.conn().execute("SELECT pg_sleep(0.01)").await.unwrap();
            tx.commit().await.unwrap();
        };
        let finished = finishes_within(waits, work).await;
        assert_eq!(both.unscoped_notes().await, [""; 0], "cancelled after {waits} waits");
        if finished {
            assert!(waits > 0);
            break;
        }
    }
}

/// Runs `work`, and drops it when it wants to wait once more than `waits`.
async fn finishes_within(mut waits: u32, work: impl Future<Output = ()>) -> bool {
    let mut work = pin!(work);
    std::future::poll_fn(|context| match work.as_mut().poll(context) {
        Poll::Pending if waits > 0 => {
            waits -= 1;
            Poll::Pending
        }
        poll => Poll::Ready(poll.is_ready()),
    })
    .await
}

#[tokio::test]
async fn a_slug_names_one_organization_in_any_letter_case() {
    let test = TestDatabase::create().await;
    let ensure = async |slug| organizations::ensure(test.db(), slug).await.unwrap();
    let (lower, upper, other) = tokio::join!(ensure("acme"), ensure("ACME"), ensure("globex"));
    assert_eq!(lower, upper);
    assert_ne!(lower, other);
}
