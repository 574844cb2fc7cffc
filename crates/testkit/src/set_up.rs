//! Setting a workspace up through its pages, as its operator and a customer would.

use url::Url;
use web::paths;

use crate::{Browser, FakeGithub, Page};

impl Browser {
    /// The operator enters the stand-in's App. Unlike one that is made from the manifest, it has a
    /// webhook even when the workspace is on loopback.
    pub async fn enter_app(&mut self, github: &FakeGithub) -> &Page {
        let here: Url = self.open(paths::EXISTING_GITHUB_APP).await.url.clone();
        let at = |path| here.join(path).expect("a path");
        github.edit_registration(|app| {
            app.callback_urls = vec![at(paths::GITHUB_CALLBACK)];
            app.setup_url = Some(at(paths::GITHUB_SETUP));
        });
        let app = github.registration();
        let fields = [
            ("App id", &*FakeGithub::APP_ID.to_string()),
            ("Client id", FakeGithub::CLIENT_ID),
            ("Client secret", &app.client_secret),
            ("Private key", github.private_key()),
            ("Webhook secret", &app.webhook_secret),
        ];
        self.submit("Save the App", &fields).await
    }

    /// Installs the App on the GitHub organization that has `slug` for a login, authorizes it as
    /// `login`, and confirms.
    pub async fn connect(&mut self, slug: &str, login: &str) -> &Page {
        self.open(&paths::repositories(slug)).await;
        self.submit("Install the App", &[]).await;
        self.submit(&format!("Install on {slug} as {login}"), &[]).await;
        self.submit(&format!("Authorize as {login}"), &[]).await;
        self.submit(&format!("Connect {slug}"), &[]).await
    }

    /// Fills in the form for a kind of provider, by its labels.
    pub async fn add_key(
        &mut self,
        slug: &str,
        kind: llm::Kind,
        entries: &[(&str, &str)],
    ) -> &Page {
        self.open(&format!("{}/new?kind={kind}", paths::keys(slug))).await;
        self.submit("Check and save", entries).await
    }
}
