//! Whose event this is.
//!
//! Headers are not signed, so the signature is checked first and the body then says whom the
//! event is about. Several organizations may share one App, and so one secret.
//!
//! Invariant: an organization's secret admits only that organization's events.

use domain::{InstallationId, OrgId};
use github::webhook::{self, Event};
use secrecy::{ExposeSecret, SecretString};
use store::{Db, installations};

use crate::CentralSecret;

pub enum Senders {
    /// The organizations of a config file.
    Configured(Vec<Sender>),
    /// The workspace's one App, for whichever tenant has linked the event's installation.
    Hosted(CentralSecret),
}

pub struct Sender {
    pub org: OrgId,
    /// The GitHub account.
    pub login: String,
    pub secret: SecretString,
}

/// Those whose secret signed a body.
pub(crate) enum Signers<'a> {
    Configured(Vec<&'a Sender>),
    CentralApp,
}

/// Whom an event is for. Naming them may take a query, which an ignored event never needs.
pub(crate) enum Audience {
    Known(Vec<OrgId>),
    TenantOf(InstallationId),
}

impl Senders {
    pub(crate) async fn who_signed(
        &self,
        db: &Db,
        body: &[u8],
        signature: &str,
    ) -> store::Result<Option<Signers<'_>>> {
        let signed =
            |secret: &SecretString| webhook::verify(secret.expose_secret(), body, signature);
        Ok(match self {
            Self::Configured(senders) => {
                let signers: Vec<_> = senders.iter().filter(|one| signed(&one.secret)).collect();
                (!signers.is_empty()).then_some(Signers::Configured(signers))
            }
            Self::Hosted(central) => {
                central.passes(db, signed).await?.then_some(Signers::CentralApp)
            }
        })
    }
}

impl Signers<'_> {
    /// `None` for an event that is not theirs to send.
    pub fn speaking_for(&self, event: &Event) -> Option<Audience> {
        let Self::Configured(signers) = self else {
            return Some(
                event.installation.map_or(Audience::Known(Vec::new()), Audience::TenantOf),
            );
        };
        // An event that names no repository can only prompt a poll, so every signer gets it.
        let owns = |sender: &&&Sender| {
            event
                .repository
                .as_ref()
                .is_none_or(|named| named.owner.eq_ignore_ascii_case(&sender.login))
        };
        let orgs: Vec<_> = signers.iter().filter(owns).map(|sender| sender.org).collect();
        (!orgs.is_empty()).then_some(Audience::Known(orgs))
    }
}

impl Audience {
    pub async fn orgs(self, db: &Db) -> store::Result<Vec<OrgId>> {
        Ok(match self {
            Self::Known(orgs) => orgs,
            Self::TenantOf(id) => Vec::from_iter(installations::active_tenant(db, id).await?),
        })
    }
}
