//! The workspace's one App, ready to call GitHub.
//!
//! An operator may create or replace it while every process runs, so each use reads its row. The
//! client is kept while that row stays the same, because it holds the tokens.

use github::{App, Github};
use parking_lot::Mutex;
use store::GlobalTx;
use store::github_app::{self, GithubApp, SECRET_ID};
use store::secrets::{AppPrivateKey, Opener};

use crate::{Error, Result};

pub struct CentralApp {
    github: Github,
    keys: Opener<AppPrivateKey>,
    /// With the revision that it was made from.
    kept: Mutex<Option<(i32, App)>>,
}

pub struct SavedApp {
    pub about: GithubApp,
    pub client: App,
}

impl CentralApp {
    pub fn new(github: Github, keys: Opener<AppPrivateKey>) -> Self {
        Self { github, keys, kept: Mutex::default() }
    }

    pub async fn get(&self, tx: &mut GlobalTx) -> Result<SavedApp> {
        let (about, revision) = github_app::get(tx).await?.ok_or_else(not_set_up)?;
        let kept = self.kept.lock().clone().filter(|(kept, _)| *kept == revision);
        if let Some((_, client)) = kept {
            return Ok(SavedApp { about, client });
        }
        let key = self.keys.open(tx, SECRET_ID).await?.ok_or_else(not_set_up)?;
        let made = (revision, self.github.app(about.id, &key)?);
        // Callers that came together all take the first one's client.
        let mut kept = self.kept.lock();
        kept.take_if(|(kept, _)| *kept != revision);
        Ok(SavedApp { about, client: kept.get_or_insert(made).1.clone() })
    }
}

pub(crate) fn not_set_up() -> Error {
    Error::refused("This service has no GitHub App yet. Its operator can set one up.")
}
