//! Reads a list to its last page.
//!
//! A 304 costs no quota, so a list that is polled remembers its pages and their ETags.

use std::sync::Arc;

use http::StatusCode;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use url::Url;

use crate::call::Caller;
use crate::transport::{Reply, Request};
use crate::{Error, Result};

const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 500;
const REMEMBERED_PAGES: usize = 20;

/// What one polled list held last time.
pub(crate) struct Polled<T> {
    pages: Mutex<Vec<Arc<Page<T>>>>,
    remembers: usize,
}

impl<T> Default for Polled<T> {
    fn default() -> Self {
        Self { pages: Mutex::default(), remembers: REMEMBERED_PAGES }
    }
}

impl<T> Polled<T> {
    /// For a list of small entries, all of which are worth remembering.
    pub fn whole() -> Self {
        Self { remembers: MAX_PAGES, ..Self::default() }
    }
}

struct Page<T> {
    url: Url,
    etag: Option<String>,
    items: Vec<T>,
    next: Option<Url>,
}

impl Caller<'_> {
    pub async fn list<T: DeserializeOwned>(self, url: Url) -> Result<Vec<T>> {
        self.list_within(url, |items: Vec<T>| items).await
    }

    /// For lists that come wrapped in an object.
    pub async fn list_within<W: DeserializeOwned, T>(
        self,
        url: Url,
        unwrap: fn(W) -> Vec<T>,
    ) -> Result<Vec<T>> {
        let (mut items, mut url) = (Vec::new(), first_page(url));
        for _ in 0..MAX_PAGES {
            let reply = self.call(&Request::get(url)).await?;
            items.extend(unwrap(reply.json()?));
            let Some(next) = self.next_page(&reply)? else { return Ok(items) };
            url = next;
        }
        Err(too_long())
    }

    pub async fn poll<T>(self, url: Url, polled: &Polled<T>) -> Result<Vec<T>>
    where
        T: DeserializeOwned + Clone,
    {
        self.poll_within(url, polled, |items: Vec<T>| items).await
    }

    pub async fn poll_within<W: DeserializeOwned, T: Clone>(
        self,
        url: Url,
        polled: &Polled<T>,
        unwrap: fn(W) -> Vec<T>,
    ) -> Result<Vec<T>> {
        let known = polled.pages.lock().clone();
        let (mut pages, mut next) = (Vec::new(), Some(first_page(url)));
        while let Some(url) = next {
            if pages.len() == MAX_PAGES {
                return Err(too_long());
            }
            let page = self.refresh(known.iter().find(|page| page.url == url), url, unwrap).await?;
            next = page.next.clone();
            pages.push(page);
        }
        let items = pages.iter().flat_map(|page| &page.items).cloned().collect();
        pages.truncate(polled.remembers);
        *polled.pages.lock() = pages;
        Ok(items)
    }

    async fn refresh<W: DeserializeOwned, T>(
        self,
        known: Option<&Arc<Page<T>>>,
        url: Url,
        unwrap: fn(W) -> Vec<T>,
    ) -> Result<Arc<Page<T>>> {
        let mut request = Request::get(url);
        request.etag = known.and_then(|page| page.etag.clone());
        let reply = self.call(&request).await?;
        if let (StatusCode::NOT_MODIFIED, Some(page)) = (reply.status, known) {
            return Ok(page.clone());
        }
        let (items, next) = (unwrap(reply.json()?), self.next_page(&reply)?);
        // A full last page keeps its ETag when the list grows past it.
        let may_hide_more = next.is_none() && items.len() == PAGE_SIZE;
        let etag = reply.header("etag").filter(|_| !may_hide_more).map(str::to_owned);
        Ok(Arc::new(Page { url: request.url, etag, items, next }))
    }

    fn next_page(self, reply: &Reply) -> Result<Option<Url>> {
        let links = reply.header("link").unwrap_or_default();
        let next = links.split('<').find_map(|link| {
            let (target, parameters) = link.split_once('>')?;
            parameters.contains(r#"rel="next""#).then_some(target)
        });
        next.map(|target| self.github().follow(target)).transpose()
    }
}

fn first_page(mut url: Url) -> Url {
    url.query_pairs_mut().append_pair("per_page", &PAGE_SIZE.to_string());
    url
}

fn too_long() -> Error {
    Error::Unexpected(format!("a list of more than {} entries", MAX_PAGES * PAGE_SIZE))
}
