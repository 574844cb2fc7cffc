//! What the console does with GitHub: setting the App up, signing people in, and linking.

mod linking;
mod registration;

use github::{Github, OauthClient};
use store::Db;
use store::github_app::{self, GithubApp, SECRET_ID};
use store::secrets::{AppClientSecret, AppPrivateKey, Keyring, Opener, Sealer, WebhookSecret};
use url::Url;

pub use linking::{Ownership, Seen};
pub use registration::ExistingApp;

use crate::central_app::not_set_up;
use crate::{CentralApp, Result};

pub struct Connector {
    db: Db,
    pub github: Github,
    central: CentralApp,
    client_secrets: Opener<AppClientSecret>,
    sealers: (Sealer<AppPrivateKey>, Sealer<AppClientSecret>, Sealer<WebhookSecret>),
}

impl Connector {
    pub fn new(db: Db, github: Github, keyring: &Keyring) -> Self {
        Self {
            db,
            central: CentralApp::new(github.clone(), keyring.opener()),
            github,
            client_secrets: keyring.opener(),
            sealers: (keyring.sealer(), keyring.sealer(), keyring.sealer()),
        }
    }

    /// `None` until the operator has set one up.
    pub async fn app(&self) -> Result<Option<GithubApp>> {
        Ok(github_app::get(&mut self.db.global().await?).await?.map(|(app, _)| app))
    }

    /// The App, to call GitHub as.
    pub async fn client(&self) -> Result<github::App> {
        Ok(self.central.get(&mut self.db.global().await?).await?.client)
    }

    pub async fn install_page(&self, state: &str) -> Result<Url> {
        Ok(self.github.install_page(&self.app().await?.ok_or_else(not_set_up)?.slug, state))
    }

    pub async fn oauth_client(&self, callback_url: Url) -> Result<OauthClient> {
        let mut tx = self.db.global().await?;
        let (app, _) = github_app::get(&mut tx).await?.ok_or_else(not_set_up)?;
        let secret = self.client_secrets.open(&mut tx, SECRET_ID).await?.ok_or_else(not_set_up)?;
        Ok(OauthClient { id: app.client_id, secret, callback_url })
    }
}
