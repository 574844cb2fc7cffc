//! One GitHub App: its key, its identity, and where it is installed.
//!
//! Invariant: tokens, remembered pages and pacing belong to one installation, so nothing that one
//! tenant fetched can answer another.

use std::collections::HashMap;
use std::sync::Arc;

use domain::{AppId, InstallationId, RepoId, Repository};
use jsonwebtoken::EncodingKey;
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::sync::OnceCell;

use crate::call::Caller;
use crate::pace::Pace;
use crate::repo::{RepoState, WireRepository};
use crate::token::Access;
use crate::transport::{Reply, Request, SHARED_DEADLINE, within};
use crate::{Error, Github, Repo, Result, User};

/// Cheap to clone. Keep it: it holds the tokens.
#[derive(Clone)]
pub struct App(Arc<Inner>);

struct Inner {
    github: Github,
    id: AppId,
    key: EncodingKey,
    login: OnceCell<String>,
    installations: Mutex<HashMap<InstallationId, InstallationState>>,
}

struct InstallationState {
    listing: Arc<Access>,
    repositories: HashMap<RepoId, Arc<RepoState>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Installation {
    pub id: InstallationId,
    pub account_id: i64,
    pub account_login: String,
    pub suspended: bool,
}

impl Github {
    /// Checks that `pem` can sign. Whether it is this App's key shows at the first call.
    pub fn app(&self, id: AppId, pem: &SecretString) -> Result<App> {
        let key = EncodingKey::from_rsa_pem(pem.expose_secret().as_bytes()).map_err(not_a_key)?;
        let (login, installations) = Default::default();
        let app = App(Arc::new(Inner { github: self.clone(), id, key, login, installations }));
        app.jwt()?;
        Ok(app)
    }
}

impl App {
    pub fn id(&self) -> AppId {
        self.0.id
    }

    pub async fn installations(&self) -> Result<Vec<Installation>> {
        let url = self.github().url(["app", "installations"]);
        let found: Vec<WireInstallation> = Caller { app: self, access: None }.list(url).await?;
        Ok(found.into_iter().filter_map(WireInstallation::on_an_account).collect())
    }

    /// Finds a repository by name, in any letter case or by a name it once had.
    pub async fn installation_for(
        &self,
        owner: &str,
        name: &str,
    ) -> Result<(Installation, Repository)> {
        let request = Request::get(self.github().url(["repos", owner, name, "installation"]));
        let found: WireInstallation = self.call(&request).await?.json()?;
        let installation = found.on_an_account().ok_or(Error::NotFound)?;
        let access = self.with_state(installation.id, |state| state.listing.clone());
        let request = Request::get(self.github().url(["repos", owner, name]));
        let reply = Caller { app: self, access: Some(&access) }.call(&request).await?;
        Ok((installation, reply.json::<WireRepository>()?.into()))
    }

    /// Those that can have pull requests: archived ones are left out.
    pub async fn repositories(&self, installation: InstallationId) -> Result<Vec<Repository>> {
        #[derive(Deserialize)]
        struct Listed {
            repositories: Vec<WireRepository>,
        }
        let access = self.with_state(installation, |state| state.listing.clone());
        let url = self.github().url(["installation", "repositories"]);
        let caller = Caller { app: self, access: Some(&access) };
        let found = caller.list_within(url, |page: Listed| page.repositories).await?;
        Ok(found.into_iter().filter(|one| !one.archived).map(Into::into).collect())
    }

    pub fn repo(&self, installation: InstallationId, repository: Repository) -> Repo {
        let state = self.with_state(installation, |state| {
            let pace = &state.listing.pace;
            let access = || Access::new(installation, Some(repository.id), pace.clone());
            let entry = state.repositories.entry(repository.id);
            entry.or_insert_with(|| Arc::new(RepoState::new(access()))).clone()
        });
        Repo::new(self.clone(), repository, state)
    }

    /// Whether `user` is this App's own bot. Asks GitHub for its name once.
    pub async fn is_self(&self, user: &User) -> Result<bool> {
        Ok(user.is_bot && user.login.eq_ignore_ascii_case(self.login().await?))
    }

    async fn login(&self) -> Result<&String> {
        #[derive(Deserialize)]
        struct Identity {
            slug: String,
        }
        let ask = || async {
            let reply = self.call(&Request::get(self.github().url(["app"]))).await?;
            Ok(format!("{}[bot]", reply.json::<Identity>()?.slug))
        };
        within(SHARED_DEADLINE, self.0.login.get_or_try_init(ask)).await
    }

    pub(crate) fn github(&self) -> &Github {
        &self.0.github
    }

    /// Sends `request` as the App itself.
    pub(crate) async fn call(&self, request: &Request) -> Result<Reply> {
        self.github().call(request, &self.jwt()?, false).await
    }

    /// octocrab backdates it a minute and ends it a minute early, which allows for clock drift.
    fn jwt(&self) -> Result<SecretString> {
        let id = self.0.id.0.cast_unsigned().into();
        octocrab::auth::create_jwt(id, &self.0.key).map(Into::into).map_err(not_a_key)
    }

    fn with_state<T>(
        &self,
        id: InstallationId,
        read: impl FnOnce(&mut InstallationState) -> T,
    ) -> T {
        read(self.0.installations.lock().entry(id).or_insert_with(|| {
            let pace = Arc::new(Pace::new(self.github().config.creations_per_minute));
            let listing = Arc::new(Access::new(id, None, pace));
            InstallationState { listing, repositories: HashMap::new() }
        }))
    }
}

fn not_a_key(_: jsonwebtoken::errors::Error) -> Error {
    Error::BadKey("its key is not an RSA private key in PEM form".into())
}

#[derive(Deserialize)]
struct WireInstallation {
    id: InstallationId,
    account: Option<WireAccount>,
    suspended_at: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct WireAccount {
    id: i64,
    login: Option<String>,
}

impl WireInstallation {
    /// An installation on an enterprise has no login, and no repositories either.
    fn on_an_account(self) -> Option<Installation> {
        let account = self.account?;
        Some(Installation {
            id: self.id,
            account_id: account.id,
            account_login: account.login?,
            suspended: self.suspended_at.is_some(),
        })
    }
}
