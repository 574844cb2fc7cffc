//! Lets a running process take up a changed list of keys, so that a rotation needs no restart.
//!
//! The list is read at each use. That is rare, and it leaves no moment in which a secret has been
//! moved to a key that the process has yet to hear of.

use std::sync::Arc;

use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};

use super::keys::{KeyError, Keys};

/// Gives the list's text as it is now, unless it cannot be read.
pub type Source = Arc<dyn Fn() -> Option<SecretString> + Send + Sync>;

/// One purpose's keys.
pub(super) struct Following {
    last: Mutex<Arc<Keys>>,
    source: Option<Source>,
    parse: fn(&'static str, &str) -> Result<Keys, KeyError>,
    purpose: &'static str,
}

impl Following {
    pub fn new(
        purpose: &'static str,
        keys: Keys,
        source: Option<Source>,
        parse: fn(&'static str, &str) -> Result<Keys, KeyError>,
    ) -> Self {
        Self { last: Mutex::new(Arc::new(keys)), source, parse, purpose }
    }

    /// While the list is missing or malformed, as in the middle of an edit, the last good one holds.
    pub fn now(&self) -> Arc<Keys> {
        let mut last = self.last.lock();
        if let Some(source) = &self.source {
            match source().and_then(|text| (self.parse)(self.purpose, text.expose_secret()).ok()) {
                Some(keys) => *last = Arc::new(keys),
                None => tracing::warn!("the list of keys cannot be read, so the last one is used"),
            }
        }
        last.clone()
    }
}
