//! What an account's owner does with the App.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use domain::InstallationId;
use serde_json::json;

use crate::github::FakeGithub;
use crate::github::state::{Installation, Permissions};

#[derive(Clone)]
pub struct FakeInstallation {
    github: FakeGithub,
    pub(super) state: Arc<Installation>,
}

impl FakeGithub {
    /// Installs the App on an organization, unless it is there already.
    pub fn install(&self, account: &str) -> FakeInstallation {
        let installations = &mut self.state().installations;
        let known = installations.values().find(|one| one.account == account).cloned();
        let state = known.unwrap_or_else(|| {
            let installation = Arc::new(Installation {
                id: self.hub.site.next_id(),
                account: account.to_owned(),
                permissions: Permissions::of_app().into(),
                suspended: false.into(),
            });
            self.hub.site.announce("installation", &installation, json!({ "action": "created" }));
            installations.insert(installation.id, installation.clone());
            installation
        });
        FakeInstallation { github: self.clone(), state }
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
