//! What every request shares.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use accounts::{Accounts, SessionLifetimes};
use billing::Billing;
use domain::Clock;
use github::Github;
use integrations::keys::Keys;
use integrations::{Connector, Terms};
use ipnet::IpNet;
use store::Db;
use store::secrets::Keyring;
use url::Url;

use crate::{Result, WebError};

#[derive(Debug, Clone)]
pub struct Config {
    /// The origin at which people reach the console. Passkeys need a name here, not an IP address.
    pub public_url: Url,
    /// The peers whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<IpNet>,
    pub sessions: SessionLifetimes,
    pub terms: Terms,
    /// Where mail reaches nobody, sign-ups are closed whatever the operator has chosen.
    pub mail_arrives: bool,
    /// Until a response begins.
    pub request_timeout: Duration,
}

impl Config {
    pub fn new(public_url: Url) -> Self {
        Self {
            public_url,
            trusted_proxies: Vec::new(),
            sessions: SessionLifetimes::default(),
            terms: Terms::default(),
            mail_arrives: true,
            request_timeout: Duration::from_secs(60),
        }
    }

    pub(crate) fn is_https(&self) -> bool {
        self.public_url.scheme() == "https"
    }
}

/// Clones share everything.
#[derive(Clone)]
pub struct Console(Arc<Services>);

/// It keeps no keyring: only the sealers and openers that the console needs.
pub struct Services {
    pub config: Config,
    pub db: Db,
    pub clock: Clock,
    pub accounts: Accounts,
    pub connector: Connector,
    pub keys: Keys,
    /// `None` where billing is off.
    pub billing: Option<Arc<Billing>>,
}

impl Console {
    pub fn new(
        config: Config,
        db: Db,
        keyring: &Keyring,
        github: Github,
        billing: Option<Arc<Billing>>,
        clock: Clock,
    ) -> Self {
        let public_url = config.public_url.clone();
        let accounts =
            Accounts::new(db.clone(), keyring, public_url, config.sessions, clock.clone())
                .with_mail(config.mail_arrives);
        let connector = Connector::new(db.clone(), github, keyring);
        let keys = Keys::new(db.clone(), keyring, config.terms.clone());
        Self(Arc::new(Services { config, db, clock, accounts, connector, keys, billing }))
    }

    /// For the pages that exist only where billing is on.
    pub(crate) fn billing(&self) -> Result<&Billing> {
        self.billing.as_deref().ok_or(WebError::NotFound)
    }
}

impl Deref for Console {
    type Target = Services;

    fn deref(&self) -> &Services {
        &self.0
    }
}
