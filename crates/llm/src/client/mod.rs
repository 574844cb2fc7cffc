//! What a process shares between its reviews: connections, and what each key has taught us.

mod check;
mod tries;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use domain::{Failure, FailureKind};
use futures::FutureExt;
use parking_lot::Mutex;
use secrecy::SecretString;
use tokio::time::Instant;

pub use self::tries::Backoff;
use self::tries::Tries;
use crate::model::Model;
use crate::reach::PublicResolver;
use crate::telemetry::{Telemetry, Watched};
use crate::vertex::{ServiceAccount, Token};
use crate::wire::{Bill, Call, Fault, Quirks, Reply};
use crate::{CallKey, Clis, Kind, Provider, Reach};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// Replies are not streamed, so this covers all of a long think.
const CALL_TIMEOUT: Duration = Duration::from_secs(15 * 60);
/// Past this, keys with no call under way are forgotten. What they taught can be learned again.
const ACCOUNTS_KEPT: usize = 10_000;

/// Clones share everything.
#[derive(Clone, Default)]
pub struct Client(Arc<Shared>, Option<Clis>);

#[derive(Default)]
struct Shared {
    backoff: Backoff,
    anywhere: OnceLock<Result<reqwest::Client, Failure>>,
    public: OnceLock<Result<reqwest::Client, Failure>>,
    accounts: Mutex<HashMap<CallKey, Arc<Account>>>,
    telemetry: Telemetry,
}

/// What we remember of one key at one address. No other key is affected by it.
#[derive(Default)]
struct Account {
    paused_until: Mutex<Option<Instant>>,
    quirks: Mutex<HashMap<String, Quirks>>,
    /// Held while a token is minted, so that parallel calls wait for the one.
    token: tokio::sync::Mutex<Option<Token>>,
}

impl Client {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with_backoff(backoff: Backoff) -> Self {
        Self(Arc::new(Shared { backoff, ..Shared::default() }), None)
    }

    /// Lets reviews use this machine's CLIs. Without it, settings that ask for one are a failure.
    pub fn with_clis(self, clis: Clis) -> Self {
        Self(self.0, Some(clis))
    }

    pub fn without_clis(self) -> Self {
        Self(self.0, None)
    }

    pub fn register_metrics(&self, registry: &prometheus::Registry) -> prometheus::Result<()> {
        self.0.telemetry.register(registry)
    }

    pub(crate) fn watch(&self, model: &Model) -> Watched<'_> {
        self.0.telemetry.watch(model)
    }

    pub(crate) fn clis(&self) -> Option<&Clis> {
        self.1.as_ref()
    }

    pub(crate) fn tries<'a>(&self, model: &'a Model) -> Tries<'a> {
        Tries::new(self.0.backoff, self.account(&model.provider), model)
    }

    pub(crate) fn quirks(&self, model: &Model) -> Quirks {
        self.account(&model.provider).quirks(model)
    }

    /// Sends one request, once.
    pub(crate) async fn send(&self, call: Call<'_>) -> (Result<Reply, Fault>, Bill) {
        let watched = self.watch(call.model);
        let (result, bill) = match self.access(&call.model.provider).await {
            Ok((http, credential)) => call.send(http, credential.as_ref()).boxed().await,
            Err(fault) => (Err(fault), Bill::Nothing),
        };
        watched.end(bill.tokens(), result.as_ref().err().map(Fault::name));
        (result, bill)
    }

    /// The pool to use, and the key or token to show.
    async fn access(
        &self,
        provider: &Provider,
    ) -> Result<(&reqwest::Client, Option<SecretString>), Fault> {
        let http = self.http(provider.reach)?;
        if provider.kind != Kind::Vertex {
            return Ok((http, provider.key().map(SecretString::from)));
        }
        let account = self.account(provider);
        let mut token = account.token.lock().await;
        if token.as_ref().is_none_or(|token| token.renew_at <= Instant::now()) {
            *token = Some(ServiceAccount::of(provider)?.mint(http, provider).await?);
        }
        Ok((http, token.as_ref().map(|token| token.secret.clone())))
    }

    fn account(&self, provider: &Provider) -> Arc<Account> {
        let fingerprint = provider.fingerprint();
        let mut accounts = self.0.accounts.lock();
        if accounts.len() >= ACCOUNTS_KEPT {
            accounts.retain(|_, account| Arc::strong_count(account) > 1);
        }
        Arc::clone(accounts.entry(fingerprint).or_default())
    }

    /// The two reaches share no pool, so a tenant never gets a connection opened for the operator.
    fn http(&self, reach: Reach) -> Result<&reqwest::Client, Failure> {
        let pool = match reach {
            Reach::Anywhere => &self.0.anywhere,
            Reach::Public => &self.0.public,
        };
        pool.get_or_init(|| connect(reach)).as_ref().map_err(Failure::clone)
    }
}

impl Account {
    fn quirks(&self, model: &Model) -> Quirks {
        self.quirks.lock().get(&model.id).copied().unwrap_or_default()
    }
}

fn connect(reach: Reach) -> Result<reqwest::Client, Failure> {
    let builder = reqwest::Client::builder()
        .user_agent(concat!("plumbline/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(CALL_TIMEOUT);
    let builder = match reach {
        Reach::Anywhere => builder,
        Reach::Public => builder.https_only(true).no_proxy().dns_resolver(PublicResolver),
    };
    builder.build().map_err(|error| {
        FailureKind::Internal.because(format!(
            "HTTPS could not be set up ({error}). The operator can check the system's certificates."
        ))
    })
}
