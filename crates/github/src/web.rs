//! The pages on GitHub that people are sent to.

use domain::InstallationId;
use url::Url;

use crate::Github;
use crate::transport::join;

impl Github {
    /// Where a form posts a [`crate::Manifest`]. With no organization, the App is the person's own.
    pub fn new_app_page(&self, organization: Option<&str>, state: &str) -> Url {
        with_state(self.settings_page(organization, &["apps", "new"]), state)
    }

    pub fn app_page(&self, slug: &str) -> Url {
        let is_enterprise_server = self.config.api_url.path().starts_with("/api/v3");
        self.page([if is_enterprise_server { "github-apps" } else { "apps" }, slug])
    }

    pub fn install_page(&self, slug: &str, state: &str) -> Url {
        with_state(join(&self.app_page(slug), ["installations", "new"]), state)
    }

    /// Where an owner chooses repositories, and suspends or uninstalls the App.
    pub fn installation_page(&self, organization: Option<&str>, id: InstallationId) -> Url {
        self.settings_page(organization, &["installations", &id.to_string()])
    }

    pub fn page<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        join(&self.config.web_url, segments)
    }

    fn settings_page(&self, organization: Option<&str>, rest: &[&str]) -> Url {
        let owner = organization.into_iter().flat_map(|login| ["organizations", login]);
        self.page(owner.chain(["settings"]).chain(rest.iter().copied()))
    }
}

fn with_state(mut url: Url, state: &str) -> Url {
    url.query_pairs_mut().append_pair("state", state);
    url
}
