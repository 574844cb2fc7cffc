//! Migrating and connecting as different users. Roles belong to the whole server, so each
//! test that changes one has a server of its own.

use futures::future::join_all;
use sqlx::{Connection, Executor, PgConnection};
use store::{Db, DbRole, Error, PrivatePostgres, jobs};

use crate::tenants::{CREATE_NOTES, notes, with_note};

async fn run(url: &str, sql: &'static str) -> u64 {
    PgConnection::connect(url).await.unwrap().execute(sql).await.unwrap().rows_affected()
}

async fn refusal(url: &str) -> Error {
    Db::connect(url, 1).await.err().expect("the connection is refused")
}

#[tokio::test]
async fn a_plain_owner_migrates_once_it_may_create_roles_and_is_walled_off_too() {
    let dir = tempfile::tempdir().unwrap();
    let postgres = PrivatePostgres::start_disposable(&dir).await.unwrap();
    let admin = postgres.url();
    run(admin, "CREATE ROLE app LOGIN; CREATE ROLE stranger LOGIN").await;
    run(admin, "CREATE DATABASE app OWNER app").await;
    let owner = &format!("{admin}&user=app&dbname=app");

    let error = store::migrate(owner).await.unwrap_err();
    assert!(matches!(error, Error::MayNotMigrate(_)), "{error}");
    assert!(matches!(refusal(owner).await, Error::NotMigrated));

    run(admin, "ALTER ROLE app CREATEROLE").await;
    for replica in join_all([owner; 4].map(|url| store::migrate(url))).await {
        replica.unwrap();
    }
    run(owner, CREATE_NOTES).await;
    let db = Db::connect(owner, 1).await.unwrap();
    let acme = with_note(&db, "acme").await;
    assert_eq!(notes(db.tenant(acme).await.unwrap().conn()).await, ["acme"]);
    assert_eq!(jobs::depth(&db).await.unwrap(), 0);

    let backfill = "UPDATE notes SET text = 'filled'";
    assert_eq!(run(owner, backfill).await, 0, "the wall binds the owner");
    assert_eq!(run(&format!("{admin}&dbname=app"), backfill).await, 1);

    store::allow_login(owner, DbRole::Ingest, &"it's \\ odd".into()).await.unwrap();
    let ingest = format!("{admin}&user=plumbline_ingest&dbname=app");
    Db::connect_as(DbRole::Ingest, &ingest, 1).await.unwrap();
    let as_web = Db::connect_as(DbRole::Web, &ingest, 1).await;
    assert!(matches!(as_web, Err(Error::NotAService("plumbline_web"))));

    let stranger = format!("{admin}&user=stranger&dbname=app");
    assert!(matches!(refusal(&stranger).await, Error::NotAService(_)));
    postgres.stop().await.unwrap();
}

#[tokio::test]
async fn a_service_role_that_could_cross_tenants_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let postgres = PrivatePostgres::start_disposable(&dir).await.unwrap();
    let url = postgres.url();
    store::migrate(url).await.unwrap();

    for (give, take, said) in [
        (
            "ALTER ROLE plumbline_service SUPERUSER",
            "ALTER ROLE plumbline_service NOSUPERUSER",
            "has SUPERUSER",
        ),
        (
            "ALTER ROLE plumbline_worker BYPASSRLS",
            "ALTER ROLE plumbline_worker NOBYPASSRLS",
            "plumbline_worker has BYPASSRLS",
        ),
        (
            "CREATE TABLE t (); ALTER TABLE t OWNER TO plumbline_service",
            "DROP TABLE t",
            "owns a table",
        ),
    ] {
        run(url, give).await;
        let error = refusal(url).await.to_string();
        assert!(error.contains(said), "{error}");
        run(url, take).await;
        Db::connect(url, 1).await.unwrap().ping().await.unwrap();
    }
    postgres.stop().await.unwrap();
}

#[tokio::test]
async fn a_bad_url_is_explained_without_its_password() {
    let empty = tempfile::tempdir().unwrap();
    let nobody_home = format!("postgres://me:hunter2@localhost?host={}", empty.path().display());
    for (url, said) in [
        ("mysql://me:hunter2@localhost/app", "not valid"),
        ("postgres://me:hunter2@localhost:port/app", "not valid"),
        (&nobody_home, "that Postgres is running"),
    ] {
        let error = refusal(url).await;
        assert!(error.to_string().contains(said), "{error}");
        assert!(!format!("{error} {error:?}").contains("hunter2"));
    }
}
