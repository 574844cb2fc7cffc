//! Secrets that are stored sealed, each under a data key of its own.
//!
//! A data key is wrapped by a key that is derived from the master key and the secret's purpose.
//! So a process that is handed one purpose's keys cannot open another's, and a new master key
//! means wrapping the data keys again and no more.
//!
//! Invariant: a row opens only for the tenant, purpose and id that it was sealed for.

mod envelope;
mod following;
mod keys;
mod rewrap;
mod rows;

use std::fmt::Display;
use std::marker::PhantomData;

use domain::OrgId;
use secrecy::{ExposeSecret, SecretString};

pub use following::Source;
pub use keys::{KeyError, Keyring};
pub use rewrap::{count_by_key, rewrap};

use self::envelope::{Envelope, Place};
use self::following::Following;
use self::keys::Keys;
use crate::{GlobalTx, Result, TenantTx};

/// What a secret is for.
pub trait Purpose {
    /// Part of the key, so it must never change.
    const NAME: &'static str;
    /// [`TenantTx`] for a tenant's secret, and [`GlobalTx`] for the workspace's or a user's.
    type Tx: Scope;
}

macro_rules! purposes {
    ($($purpose:ident($tx:ty) = $name:literal,)*) => {$(
        pub enum $purpose {}

        impl Purpose for $purpose {
            const NAME: &'static str = $name;
            type Tx = $tx;
        }
    )*};
}

purposes! {
    AppClientSecret(GlobalTx) = "app-client-secret",
    AppPrivateKey(GlobalTx) = "app-private-key",
    ProviderKey(TenantTx) = "provider-key",
    QueuedMail(GlobalTx) = "queued-mail",
    TotpSeed(GlobalTx) = "totp-seed",
    WebhookSecret(GlobalTx) = "webhook-secret",
}

/// A transaction, and the tenant whose secrets it reaches.
pub trait Scope: Send {
    fn split(&mut self) -> (&mut GlobalTx, Option<OrgId>);
}

impl Scope for GlobalTx {
    fn split(&mut self) -> (&mut GlobalTx, Option<OrgId>) {
        (self, None)
    }
}

impl Scope for TenantTx {
    fn split(&mut self) -> (&mut GlobalTx, Option<OrgId>) {
        let org_id = self.org_id();
        (self, Some(org_id))
    }
}

/// The right to store secrets of one purpose, and not to read them back.
pub struct Sealer<P>(Following, PhantomData<P>);

/// The right to read secrets of one purpose.
pub struct Opener<P>(Following, PhantomData<P>);

impl Keyring {
    pub fn sealer<P: Purpose>(&self) -> Sealer<P> {
        Sealer(self.follow(P::NAME), PhantomData)
    }

    pub fn opener<P: Purpose>(&self) -> Opener<P> {
        Opener(self.follow(P::NAME), PhantomData)
    }

    fn follow(&self, purpose: &'static str) -> Following {
        let derive = |purpose, text: &str| Ok(text.parse::<Self>()?.derive(purpose));
        Following::new(purpose, self.derive(purpose), self.source.clone(), derive)
    }
}

impl<P: Purpose> Sealer<P> {
    /// Stores the secret, in place of any earlier one. `id` is that of the row it belongs to.
    pub async fn seal(
        &self,
        tx: &mut P::Tx,
        id: impl Display,
        secret: &SecretString,
    ) -> Result<()> {
        let (tx, place) = locate::<P>(tx, id);
        let envelope = Envelope::seal(&self.0.now(), &place, secret.expose_secret());
        rows::put(tx, &place, &envelope).await
    }
}

impl<P: Purpose> Opener<P> {
    pub async fn open(&self, tx: &mut P::Tx, id: impl Display) -> Result<Option<SecretString>> {
        let (tx, place) = locate::<P>(tx, id);
        let envelope = rows::get(tx, &place).await?;
        envelope.map(|envelope| envelope.open(&self.0.now(), &place)).transpose()
    }

    /// This purpose's keys as text, for a process that must not hold the master key.
    pub fn export(&self) -> SecretString {
        self.0.now().export(P::NAME)
    }

    /// Reads what [`Opener::export`] wrote. With a `source`, it goes on to use whichever keys that
    /// gives at the time.
    pub fn import(text: &str, source: Option<Source>) -> Result<Self, KeyError> {
        let keys = Keys::import(P::NAME, text)?;
        Ok(Self(Following::new(P::NAME, keys, source, Keys::import), PhantomData))
    }
}

/// Call it when deleting the row that the secret belongs to. A tenant's go with the tenant.
pub async fn delete<P: Purpose>(tx: &mut P::Tx, id: impl Display) -> Result<()> {
    let (tx, place) = locate::<P>(tx, id);
    rows::delete(tx, &place).await
}

/// Deletes the mail that no job will send, such as what was waiting when a backup was made.
pub async fn prune_mail(tx: &mut GlobalTx) -> Result<u64> {
    let query = sqlx::query(
        "DELETE FROM secrets WHERE purpose = $1 AND NOT EXISTS (
             SELECT FROM graphile_worker._private_jobs WHERE payload ->> 'id' = secrets.id)",
    );
    Ok(query.bind(QueuedMail::NAME).execute(tx.conn()).await?.rows_affected())
}

/// All that a page may show of a saved key. It is empty where that would give much of it away.
pub fn last_four(secret: &SecretString) -> String {
    let characters: Vec<char> = secret.expose_secret().chars().collect();
    match characters.len() {
        ..16 => String::new(),
        length => characters[length - 4..].iter().collect(),
    }
}

fn locate<P: Purpose>(tx: &mut P::Tx, id: impl Display) -> (&mut GlobalTx, Place) {
    let (tx, org_id) = tx.split();
    (tx, Place { org_id, purpose: P::NAME.to_owned(), id: id.to_string() })
}
