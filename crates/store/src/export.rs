//! Everything that is stored of one tenant, as JSON Lines: `{"table": …, "row": {…}}`.
//!
//! It is read a batch at a time, by primary key, so a slow download holds no connection.
//!
//! Invariant: no secret leaves, not even sealed or hashed. Those are our only binary columns.

use domain::OrgId;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use sqlx::AssertSqlSafe;

use crate::catalog::{self, Table};
use crate::{Db, Error, Result};

const BATCH: usize = 200;
const SEALED: &str = "tenant_secrets";

/// The two global tables that a tenant has a share in.
const HEADING: &str = "
    SELECT json_build_object('table', 'organizations', 'row', o)::text FROM organizations o
    WHERE id = $1
    UNION ALL
    SELECT json_build_object('table', 'users', 'row', u)::text FROM (
        SELECT id, email, name FROM users JOIN memberships ON user_id = id WHERE org_id = $1) u";

/// Each item is some whole lines.
pub async fn lines(db: &Db, org: OrgId) -> Result<impl Stream<Item = Result<String>> + use<>> {
    let mut tx = db.tenant(org).await?;
    let heading: Vec<String> = sqlx::query_scalar(HEADING).bind(org).fetch_all(tx.conn()).await?;
    let mut tables = catalog::tables(tx.conn()).await?;
    tx.commit().await?;
    tables.retain(|table| table.is_walled_off && table.name != SEALED);

    let db = db.clone();
    let rows = stream::iter(tables).flat_map(move |table| rows(db.clone(), org, &table));
    Ok(stream::iter([Ok(heading)])
        .chain(rows)
        .map_ok(|lines| lines.into_iter().map(line).collect()))
}

fn rows(db: Db, org: OrgId, table: &Table) -> impl Stream<Item = Result<Vec<String>>> + use<> {
    let batch = Batch { db, org, query: query(table), after: None };
    stream::try_unfold(Some(batch), |batch| async {
        let Some(batch) = batch else { return Ok::<_, Error>(None) };
        batch.fetch().await.map(Some)
    })
}

struct Batch {
    db: Db,
    org: OrgId,
    query: String,
    /// The key of the last row, as text.
    after: Option<Vec<String>>,
}

impl Batch {
    /// Its rows, and the next batch if there may be one.
    async fn fetch(self) -> Result<(Vec<String>, Option<Self>)> {
        let mut tx = self.db.tenant(self.org).await?;
        // Only a plan made for this very key starts from it in the index.
        let query = sqlx::query_as(AssertSqlSafe(&*self.query)).persistent(false);
        let rows: Vec<(String, Vec<String>)> =
            query.bind(self.org).bind(&self.after).fetch_all(tx.conn()).await?;
        tx.commit().await?;
        let (rows, mut keys): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let next = (rows.len() == BATCH).then(|| Self { after: keys.pop(), ..self });
        Ok((rows, next))
    }
}

fn query(table: &Table) -> String {
    let Table { name, columns, binary_columns, key_columns, key_types, .. } = table;
    let list = |items: Vec<String>| items.join(", ");
    let shown = list(columns.iter().filter(|one| !binary_columns.contains(one)).cloned().collect());
    let key = key_columns.join(", ");
    let key_text = list(key_columns.iter().map(|column| format!("{column}::text")).collect());
    let after = list((1..).zip(key_types).map(|(n, kind)| format!("$2[{n}]::{kind}")).collect());
    format!(
        "SELECT (SELECT json_build_object('table', '{name}', 'row', shown)::text
                 FROM (SELECT {shown}) shown), ARRAY[{key_text}]
         FROM {name} WHERE org_id = $1 AND ($2::text[] IS NULL OR ({key}) > ({after}))
         ORDER BY {key} LIMIT {BATCH}"
    )
}

/// A `json` column keeps the white space that it was given.
fn line(json: String) -> String {
    json.replace('\n', " ") + "\n"
}
