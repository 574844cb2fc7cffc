//! Signing a person in with GitHub, and asking who they are and what they own.
//!
//! That someone's token lists an installation proves only that they can read one of its
//! repositories, which any collaborator can. Ownership is a separate question.
//!
//! Invariant: the token never leaves [`Person`], so it cannot be stored.

mod pulls;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::header::{ACCEPT, USER_AGENT};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::Url;

pub use self::pulls::{BotPost, RepoName};
use crate::call::Caller;
use crate::installation::WireInstallation;
use crate::repo::WithId;
use crate::transport::{AGENT, DEADLINE, Reply, Request, unavailable};
use crate::{AccountKind, Error, Github, Installation, Result};

pub struct OauthClient {
    pub id: String,
    pub secret: SecretString,
    /// Exactly one of the App's callback URLs.
    pub callback_url: Url,
}

/// One trip to GitHub and back. Keep it on the server, for one browser and one use.
#[derive(Serialize, Deserialize)]
pub struct Authorization {
    pub state: String,
    verifier: String,
}

pub struct Person {
    github: Github,
    token: SecretString,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Profile {
    /// The identity. A login can be given up and taken by someone else.
    pub id: i64,
    pub login: String,
    pub name: Option<String>,
}

impl Authorization {
    pub fn generate() -> Self {
        let random = || BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>());
        Self { state: random(), verifier: random() }
    }
}

impl Github {
    /// For a token that its owner brings.
    pub fn person(&self, token: SecretString) -> Person {
        Person { github: self.clone(), token }
    }

    pub fn authorize_page(&self, client: &OauthClient, authorization: &Authorization) -> Url {
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&authorization.verifier));
        let mut url = self.page(["login", "oauth", "authorize"]);
        url.query_pairs_mut().extend_pairs([
            ("client_id", &*client.id),
            ("redirect_uri", client.callback_url.as_str()),
            ("state", &authorization.state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ]);
        url
    }

    /// Trades the code that the browser came back with. GitHub refuses with a 200.
    pub async fn sign_in(
        &self,
        client: &OauthClient,
        authorization: &Authorization,
        code: &str,
    ) -> Result<Person> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Answer {
            Granted { access_token: SecretString },
            Refused { error: String },
        }
        let request = self.http.post(self.page(["login", "oauth", "access_token"])).form(&[
            ("client_id", &*client.id),
            ("client_secret", client.secret.expose_secret()),
            ("redirect_uri", client.callback_url.as_str()),
            ("code", code),
            ("code_verifier", &authorization.verifier),
        ]);
        let request = request.header(ACCEPT, "application/json").header(USER_AGENT, AGENT);
        let answer =
            async { request.timeout(DEADLINE).send().await?.error_for_status()?.json().await };
        match answer.await.map_err(|error| unavailable(&error))? {
            Answer::Granted { access_token } => Ok(self.person(access_token)),
            Answer::Refused { error } => Err(match &*error {
                "incorrect_client_credentials" => {
                    Error::BadClient("its client id or secret is wrong")
                }
                "redirect_uri_mismatch" => Error::BadClient("it lacks this site's callback URL"),
                _ => Error::Unprocessable(error),
            }),
        }
    }
}

impl Person {
    pub async fn profile(&self) -> Result<Profile> {
        self.get(&["user"]).await?.json()
    }

    /// The primary address if GitHub has verified it, or else another that it has.
    pub async fn verified_email(&self) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Email {
            email: String,
            primary: bool,
            verified: bool,
        }
        let all: Vec<Email> = self.caller().list(self.github.url(["user", "emails"])).await?;
        // GitHub counts its own no-reply address as verified, and no mail arrives there.
        let is_real = |one: &Email| one.verified && !one.email.contains("@users.noreply.");
        Ok(all.into_iter().filter(is_real).min_by_key(|one| !one.primary).map(|one| one.email))
    }

    /// The App's installations in which this person can see a repository.
    pub async fn installations(&self) -> Result<Vec<Installation>> {
        #[derive(Deserialize)]
        struct Listed {
            installations: Vec<WireInstallation>,
        }
        let url = self.github.url(["user", "installations"]);
        let found = self.caller().list_within(url, |page: Listed| page.installations).await?;
        Ok(found.into_iter().filter_map(WireInstallation::on_an_account).collect())
    }

    /// Whether the installation is on this person's account, or on an organization that they own.
    pub async fn owns(&self, installation: &Installation) -> Result<bool> {
        #[derive(Deserialize)]
        struct Membership {
            state: String,
            role: String,
            organization: WithId<i64>,
        }
        if installation.account_kind == AccountKind::User {
            return Ok(self.profile().await?.id == installation.account_id);
        }
        match self.get(&["user", "memberships", "orgs", &installation.account_login]).await {
            Ok(reply) => {
                let Membership { state, role, organization } = reply.json()?;
                Ok(state == "active"
                    && role == "admin"
                    && organization.id == installation.account_id)
            }
            Err(Error::NotFound | Error::Forbidden(_)) => Ok(false),
            Err(error) => Err(error),
        }
    }

    fn caller(&self) -> Caller<'_> {
        Caller::Person(&self.github, &self.token)
    }

    async fn get(&self, path: &[&str]) -> Result<Reply> {
        self.caller().call(&Request::get(self.github.url(path.iter().copied()))).await
    }
}
