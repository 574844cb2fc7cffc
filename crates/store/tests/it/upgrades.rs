//! A migration runs while the previous release still serves.

use std::collections::BTreeSet;

use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use store::{Db, Error};
use testkit::TestDatabase;

use crate::soon;

async fn surface(conn: &mut PgConnection) -> BTreeSet<String> {
    let query = sqlx::query_scalar(include_str!("surface.sql"));
    query.fetch_all(conn).await.unwrap().into_iter().collect()
}

/// What held before `change` and no longer does.
async fn lost_by(change: &str, conn: &mut PgConnection) -> Vec<String> {
    let before = surface(conn).await;
    conn.execute(AssertSqlSafe(change)).await.unwrap();
    before.difference(&surface(conn).await).cloned().collect()
}

#[tokio::test]
async fn a_migration_takes_nothing_away_unless_it_turns_older_releases_away() {
    let test = TestDatabase::create().await;
    let mut owner = test.owner().await;
    owner.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public").await.unwrap();
    for migration in sqlx::migrate!("../../migrations").iter() {
        let sql = migration.sql.as_str();
        let lost = lost_by(sql, &mut owner).await;
        let says_so = sql.contains("REPLACE FUNCTION required_migration");
        assert!(lost.is_empty() || says_so, "migration {} ends {lost:#?}", migration.version);
    }

    for (change, expected) in [
        ("ALTER TABLE users RENAME name TO title", "users.name is text"),
        ("ALTER TABLE users ALTER name DROP NOT NULL", "users.name is never null"),
        ("ALTER TABLE deliveries ADD size int NOT NULL", "an insert into deliveries needs only"),
        ("REVOKE DELETE ON links FROM plumbline_web", "plumbline_web may delete from links"),
        ("ALTER TYPE member_role RENAME VALUE 'admin' TO 'chief'", "member_role can be admin"),
        ("DROP FUNCTION count_members", "count_members(uuid) exists"),
    ] {
        let lost = lost_by(change, &mut owner.begin().await.unwrap()).await;
        assert!(lost.iter().any(|one| one.starts_with(expected)), "{change} gave {lost:?}");
    }
}

#[tokio::test]
async fn a_release_runs_on_a_newer_schema_and_refuses_one_that_it_cannot_use() {
    let test = TestDatabase::create().await;
    let mut owner = test.owner().await;
    let mut refusal_after = async |change: &'static str| {
        owner.execute(change).await.unwrap();
        Db::connect(test.url(), 1).await.err()
    };
    let newer = "INSERT INTO _sqlx_migrations VALUES (9999, 'later', now(), true, '', 0)";
    assert!(refusal_after(newer).await.is_none());
    store::migrate(test.url()).await.unwrap();

    let contract = "CREATE OR REPLACE FUNCTION required_migration() RETURNS bigint LANGUAGE sql AS 'SELECT 9999'";
    assert!(matches!(refusal_after(contract).await, Some(Error::SchemaTooNew(9999))));
    let other = "UPDATE _sqlx_migrations SET checksum = '' WHERE version = 2";
    assert!(matches!(refusal_after(other).await, Some(Error::OtherMigration(2))));
    let older = "DELETE FROM _sqlx_migrations WHERE version = 1";
    assert!(matches!(refusal_after(older).await, Some(Error::NotMigrated)));
}

#[tokio::test]
async fn a_migration_that_waits_for_a_table_gives_way_and_tries_again() {
    let test = TestDatabase::create().await;
    let mut holder = test.owner().await;
    holder.execute("BEGIN; LOCK TABLE _sqlx_migrations").await.unwrap();
    let hold_until_it_gives_way = holder.execute(
        "DO $$
         DECLARE
             wanted boolean;
         BEGIN
             FOREACH wanted IN ARRAY '{true,false}'::boolean[] LOOP
                 WHILE wanted <> EXISTS (
                     SELECT FROM pg_locks
                     WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))) LOOP
                     PERFORM pg_sleep(0.01);
                 END LOOP;
             END LOOP;
         END $$; COMMIT",
    );
    let both = async { tokio::join!(hold_until_it_gives_way, store::migrate(test.url())) };
    let (held, migrated) = soon(both).await;
    held.unwrap();
    migrated.unwrap();
}
