//! What an account's owner does with the App.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use domain::InstallationId;
use serde_json::json;

use crate::github::FakeGithub;
use crate::github::state::{Installation, Level};

#[derive(Clone)]
pub struct FakeInstallation {
    github: FakeGithub,
    pub(super) state: Arc<Installation>,
}

impl FakeGithub {
    /// Installs the App on an account, unless it is there already.
    pub fn install(&self, account: &str) -> FakeInstallation {
        let state = self.state().install(&self.hub.site, account, false);
        FakeInstallation { github: self.clone(), state }
    }

    pub fn installation(&self, account: &str) -> Option<FakeInstallation> {
        Some(FakeInstallation {
            github: self.clone(),
            state: self.state().installation_on(account)?,
        })
    }

    /// Installs it on all of the account's repositories: as when an owner approves a request.
    pub fn install_everywhere(&self, account: &str) -> FakeInstallation {
        self.state().install(&self.hub.site, account, true);
        self.install(account)
    }
}

impl FakeInstallation {
    pub fn id(&self) -> InstallationId {
        self.state.id
    }

    pub fn suspend(&self) {
        self.state.suspended.store(true, Ordering::Relaxed);
        self.announce("suspend");
    }

    pub fn unsuspend(&self) {
        self.state.suspended.store(false, Ordering::Relaxed);
        self.announce("unsuspend");
    }

    /// Accepts write access to something, such as `contents`. Tokens that exist stay as they are.
    pub fn grant_write(&self, permission: &str) {
        self.state.permissions.lock().0.insert(permission.to_owned(), Level::Write);
    }

    /// As if the owner had never granted a permission, such as `checks`.
    pub fn withhold(&self, permission: &str) {
        self.state.permissions.lock().0.remove(permission);
        let tokens = &mut self.github.state().tokens;
        for token in tokens.values_mut().filter(|token| token.installation.id == self.id()) {
            token.permissions.0.remove(permission);
        }
    }

    pub fn uninstall(&self) {
        let mut state = self.github.state();
        state.installations.remove(&self.id());
        state.tokens.retain(|_, token| token.installation.id != self.id());
        for repo in state.repos.values_mut().filter(|repo| repo.is_in(self.id())) {
            repo.installation = None;
        }
        self.announce("deleted");
    }

    fn announce(&self, action: &str) {
        self.github.hub.site.announce("installation", &self.state, json!({ "action": action }));
    }
}
