//! One page of a list. It starts from an id, so the last page costs what the first does.

use domain::RepoId;
use serde::Serialize;
use store::TenantTx;
use store::history;
use utoipa::ToSchema;

use super::error::Result;
use super::input::{Count, Name};

pub type Limit = Count<100>;

const USUAL_LIMIT: u32 = 30;

#[derive(Serialize, ToSchema)]
pub struct List<T> {
    /// Newest first.
    items: Vec<T>,
    /// Pass it as `before` for the next page. It is null on the last.
    #[schema(required)]
    next: Option<String>,
}

/// How many rows to read: one more than asked for tells whether there is a next page.
pub fn rows(limit: Option<Limit>) -> u32 {
    limit.map_or(USUAL_LIMIT, |limit| limit.0) + 1
}

impl<T> List<T> {
    /// `found` is what came of asking for `rows`.
    pub fn new(found: impl IntoIterator<Item = T>, rows: u32, id: fn(&T) -> String) -> Self {
        let mut items = Vec::from_iter(found);
        let beyond = (items.len() == rows as usize).then(|| items.pop());
        Self { next: beyond.and(items.last()).map(id), items }
    }
}

/// `None` is no filter. A name that the organization lacks matches nothing.
pub async fn repositories(tx: &mut TenantTx, name: Option<&Name>) -> Result<Option<Vec<RepoId>>> {
    let Some(name) = name else { return Ok(None) };
    Ok(Some(history::repositories_named(tx, name).await?))
}
