//! Whose work a job is: the tenant's App, settings and provider keys.

use std::collections::HashMap;

use domain::{OrgId, Repository};
use github::{App, Installation};
use pull::Setup;

/// The organizations of a config file.
pub struct Tenants(pub HashMap<OrgId, ConfiguredOrg>);

pub struct ConfiguredOrg {
    /// The GitHub account whose repositories these are.
    pub login: String,
    pub app: App,
    pub setup: Setup,
    /// By repository name, in lower case.
    pub repositories: HashMap<String, Setup>,
}

impl Tenants {
    pub(crate) fn orgs(&self) -> impl Iterator<Item = OrgId> {
        self.0.keys().copied()
    }

    /// `None` for one that has been taken out of the config file.
    pub(crate) fn get(&self, org: OrgId) -> Option<&ConfiguredOrg> {
        self.0.get(&org)
    }
}

impl ConfiguredOrg {
    pub(crate) fn setup(&self, repository: &Repository) -> &Setup {
        self.repositories.get(&repository.name.to_lowercase()).unwrap_or(&self.setup)
    }

    /// One App may serve several accounts, and only this one's installation is this tenant's.
    pub(crate) async fn installations(&self) -> Result<Vec<Installation>, github::Error> {
        let mut all = self.app.installations().await?;
        all.retain(|one| !one.suspended && one.account_login.eq_ignore_ascii_case(&self.login));
        Ok(all)
    }
}
