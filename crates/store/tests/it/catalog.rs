//! Holds every migration to the rules that keep tenants apart, and that let one be exported and
//! deleted whole.

use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use testkit::TestDatabase;

/// Tables that are not walled off. The queue's schema is global too. `installations` is walled
/// off, and is here because its key is unique across tenants; it has a test of its own.
const GLOBAL_TABLES: &[&str] = &[
    "_sqlx_migrations",
    "organizations",
    "account_events",
    "authenticator_apps",
    "challenges",
    "github_app",
    "github_trials",
    "installations",
    "links",
    "passkeys",
    "rate_limits",
    "recovery_codes",
    "secrets",
    "sessions",
    "users",
    "workspace",
];

/// Policies that show rows of several tenants, as `table.policy`. Each needs a test of its own.
const CROSS_TENANT_POLICIES: &[&str] = &["invitations.lookup", "memberships.own"];

async fn breaches(conn: &mut PgConnection) -> Vec<String> {
    let query = sqlx::query_scalar(include_str!("catalog.sql"));
    query.bind(GLOBAL_TABLES).bind(CROSS_TENANT_POLICIES).fetch_all(conn).await.unwrap()
}

#[tokio::test]
async fn every_table_is_walled_off_or_listed_as_global() {
    let test = TestDatabase::create().await;
    assert_eq!(breaches(&mut test.owner().await).await, [""; 0]);
}

#[tokio::test]
async fn each_kind_of_breach_is_noticed() {
    let test = TestDatabase::create().await;
    let mut owner = test.owner().await;
    let sound = "
        CREATE TABLE t (org_id uuid NOT NULL REFERENCES organizations ON DELETE CASCADE,
                        id int, parent int, other uuid, PRIMARY KEY (org_id, id),
                        FOREIGN KEY (org_id, parent) REFERENCES t);
        CALL wall_off('t');
        CREATE VIEW v WITH (security_invoker = on) AS SELECT id FROM t";
    owner.execute(sound).await.unwrap();
    assert_eq!(breaches(&mut owner).await, [""; 0]);

    for (change, breach) in [
        ("CREATE TABLE u (id int)", "u lacks org_id NOT NULL"),
        ("CREATE TABLE u (org_id uuid); CALL wall_off('u')", "u lacks org_id NOT NULL"),
        ("CREATE MATERIALIZED VIEW m AS SELECT * FROM t", "m is not walled off"),
        ("ALTER TABLE t NO FORCE ROW LEVEL SECURITY", "t is not walled off"),
        ("ALTER TABLE t DISABLE ROW LEVEL SECURITY", "t is not walled off"),
        ("ALTER POLICY tenant ON t WITH CHECK (true)", "t is not walled off"),
        ("CREATE POLICY p ON t USING (true)", "p on t is an unlisted policy"),
        ("ALTER VIEW v SET (security_invoker = off)", "v is not security_invoker"),
        ("CREATE UNIQUE INDEX i ON t (id) INCLUDE (org_id)", "i is unique across tenants"),
        (
            "ALTER TABLE t ADD CONSTRAINT f FOREIGN KEY (other, parent) REFERENCES t",
            "f can point to another tenant",
        ),
        ("ALTER TABLE t DROP CONSTRAINT t_org_id_fkey", "t outlives its organization"),
        (
            "CREATE TABLE u (org_id uuid NOT NULL, id int,
                             FOREIGN KEY (org_id, id) REFERENCES t ON DELETE CASCADE)",
            "u outlives its organization",
        ),
        ("ALTER TABLE t DROP CONSTRAINT t_pkey CASCADE", "t has no primary key to be exported by"),
        ("ALTER TABLE t ADD b bytea", "t.b is binary, so the export takes it for a secret"),
        ("DROP TABLE organizations CASCADE", "organizations is listed but does not exist"),
    ] {
        let mut tx = owner.begin().await.unwrap();
        tx.execute(AssertSqlSafe(change)).await.unwrap();
        let found = breaches(&mut tx).await;
        assert!(found.iter().any(|found| found == breach), "{change} gave {found:?}");
    }
}
