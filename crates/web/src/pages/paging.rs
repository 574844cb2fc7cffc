//! The links to a list's neighbouring pages, and the search that they carry along.

use std::fmt::Display;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use store::paging::Slice;

use crate::Result;

pub struct Paged<T> {
    pub rows: Vec<T>,
    pub newer: Option<String>,
    pub older: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Search {
    #[serde(default)]
    pub search: String,
}

impl<T> Paged<T> {
    /// The links keep `filter` in their query.
    pub fn new(slice: Slice<T, impl Display>, filter: &impl Serialize) -> Result<Self> {
        let filter = serde_urlencoded::to_string(filter).context("a filter is not flat")?;
        let link = |side, id| format!("?{side}={id}&{filter}").trim_end_matches('&').to_owned();
        Ok(Self {
            rows: slice.rows,
            newer: slice.newer.map(|id| link("after", id)),
            older: slice.older.map(|id| link("before", id)),
        })
    }
}
