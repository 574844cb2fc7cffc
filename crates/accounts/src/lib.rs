//! Sign-up, sign-in factors, sessions, organizations and mail. It knows nothing of HTTP.
//!
//! Each file adds the methods for one subject to [`Accounts`].
//!
//! Invariant: every user's address has been proved, because no account is made before that.

mod administration;
mod api_tokens;
mod changes;
mod email;
mod error;
mod factors;
mod github;
mod invitations;
mod limits;
pub mod links;
pub mod mail;
mod members;
mod name;
mod operators;
mod organizations;
mod passwords;
mod profile;
mod sessions;
mod sign_in;
mod sign_up;

use std::net::IpAddr;

use domain::Clock;
use store::Db;
use store::audit::Actor;
use store::secrets::{Keyring, Opener, Sealer, TotpSeed};
pub use store::sessions::SessionLifetimes;
use store::users::User;
use url::Url;

pub use email::Email;
pub use error::{Error, Result};
pub use factors::{AppSetup, Factors, PasskeyCeremony, RecoveryCodes};
pub use name::is_name;
pub use sessions::Caller;
pub use sign_in::{Halfway, Progress, Proof};
pub use sign_up::Registration;

use crate::mail::Outbox;
use crate::passwords::Hasher;

pub struct Accounts {
    db: Db,
    clock: Clock,
    /// Where people reach the console. Links are built on it, and never on a request's `Host`.
    public_url: Url,
    lifetimes: SessionLifetimes,
    outbox: Outbox,
    mail_arrives: bool,
    hasher: Hasher,
    seed_sealer: Sealer<TotpSeed>,
    seed_opener: Opener<TotpSeed>,
    webauthn: Option<webauthn_rs::Webauthn>,
}

impl Accounts {
    pub fn new(
        db: Db,
        keyring: &Keyring,
        public_url: Url,
        lifetimes: SessionLifetimes,
        clock: Clock,
    ) -> Self {
        Self {
            webauthn: factors::relying_party(&public_url),
            outbox: Outbox::new(keyring),
            mail_arrives: true,
            hasher: Hasher::default(),
            seed_sealer: keyring.sealer(),
            seed_opener: keyring.opener(),
            db,
            clock,
            public_url,
            lifetimes,
        }
    }

    /// Where mail does not arrive, sign-ups are closed.
    pub fn with_mail(self, mail_arrives: bool) -> Self {
        Self { mail_arrives, ..self }
    }

    /// Someone acting now, for the audit logs.
    pub fn actor(&self, user: Option<&User>, ip: IpAddr) -> Actor {
        Actor { user: user.cloned(), ip: Some(ip), at: self.clock.now() }
    }
}

/// Removes the sessions, links, counters and mail that have run out, and returns how many. Nothing
/// that has run out works in the meantime, so once an hour is often enough.
pub async fn prune(db: &Db, clock: &Clock) -> Result<u64> {
    let now = clock.now();
    let mut tx = db.global().await?;
    let removed = store::sessions::prune(&mut tx, now).await?
        + store::links::prune(&mut tx, now).await?
        + store::rate_limits::prune(&mut tx, now).await?
        + store::secrets::prune_mail(&mut tx).await?;
    tx.commit().await?;
    Ok(removed)
}
