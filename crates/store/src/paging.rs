//! Lists that are read a page at a time, newest first.
//!
//! A page starts from a row's id and not from an offset, so the last costs what the first does,
//! and rows that arrive meanwhile shift nothing. Filters are optional, so these queries are built
//! as they are needed, and are checked by tests and not by the compiler.

use serde::Deserialize;
use sqlx::postgres::PgRow;
use sqlx::{Encode, FromRow, Postgres, QueryBuilder, Row, Type};

use crate::{GlobalTx, Result};

const PAGE_ROWS: usize = 50;

/// Which page. With neither id, the newest.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub struct Cursor<Id> {
    pub before: Option<Id>,
    pub after: Option<Id>,
}

impl<Id> Default for Cursor<Id> {
    fn default() -> Self {
        Self { before: None, after: None }
    }
}

#[derive(Debug)]
pub struct Slice<T, Id> {
    pub rows: Vec<T>,
    /// The `after` of the page with newer rows, if there is one.
    pub newer: Option<Id>,
    /// The `before` of the page with older rows, if there is one.
    pub older: Option<Id>,
}

impl<Id> Cursor<Id>
where
    Id: Copy + Type<Postgres> + for<'a> Encode<'a, Postgres> + for<'a> sqlx::Decode<'a, Postgres>,
{
    /// `query` ends in a `WHERE` clause, and has one column named `id`.
    pub(crate) async fn fetch<T: for<'a> FromRow<'a, PgRow>>(
        self,
        tx: &mut GlobalTx,
        mut query: QueryBuilder<Postgres>,
    ) -> Result<Slice<T, Id>> {
        match (self.after, self.before) {
            (Some(id), _) => query.push(" AND id > ").push_bind(id).push(" ORDER BY id"),
            (_, Some(id)) => query.push(" AND id < ").push_bind(id).push(" ORDER BY id DESC"),
            (None, None) => query.push(" ORDER BY id DESC"),
        };
        query.push(" LIMIT ").push(PAGE_ROWS + 1);
        // The best index depends on the values, so Postgres must not settle on one plan.
        let mut rows = query.build().persistent(false).fetch_all(tx.conn()).await?;
        if self.after.is_some() {
            rows.reverse();
        }
        let rows = rows.iter().map(|row| Ok((row.try_get("id")?, T::from_row(row)?)));
        Ok(self.slice(rows.collect::<Result<_>>()?, PAGE_ROWS))
    }

    /// `rows` are newest first. One beyond `size` only tells that there is more in the direction
    /// of travel.
    pub(crate) fn slice<T>(self, mut rows: Vec<(Id, T)>, size: usize) -> Slice<T, Id> {
        let has_more = rows.len() > size;
        if has_more {
            rows.remove(if self.after.is_some() { 0 } else { size });
        }
        let (has_newer, has_older) = match self.after {
            Some(_) => (has_more, true),
            None => (self.before.is_some(), has_more),
        };
        Slice {
            newer: rows.first().filter(|_| has_newer).map(|(id, _)| *id),
            older: rows.last().filter(|_| has_older).map(|(id, _)| *id),
            rows: rows.into_iter().map(|(_, row)| row).collect(),
        }
    }
}
