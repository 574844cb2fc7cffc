//! Whose event this is.
//!
//! Headers are not signed, so the signature is checked first and the body then says whom the
//! event is about. Several organizations may share one App, and so one secret.
//!
//! Invariant: an organization's secret admits only that organization's events.

use domain::OrgId;
use github::webhook::{self, Event};
use secrecy::{ExposeSecret, SecretString};

pub struct Sender {
    pub org: OrgId,
    /// The GitHub account.
    pub login: String,
    pub secret: SecretString,
}

/// Those whose secret signed a body.
pub struct Signers<'a>(Vec<&'a Sender>);

pub fn who_signed<'a>(senders: &'a [Sender], body: &[u8], signature: &str) -> Option<Signers<'a>> {
    let signed = |sender: &&Sender| webhook::verify(sender.secret.expose_secret(), body, signature);
    let signers: Vec<_> = senders.iter().filter(signed).collect();
    (!signers.is_empty()).then_some(Signers(signers))
}

impl Signers<'_> {
    /// An event that names no repository can only prompt a poll, so every signer gets it.
    pub fn speaking_for(&self, event: &Event) -> Option<Vec<OrgId>> {
        let owns = |sender: &&&Sender| {
            event
                .repository
                .as_ref()
                .is_none_or(|named| named.owner.eq_ignore_ascii_case(&sender.login))
        };
        let orgs: Vec<_> = self.0.iter().filter(owns).map(|sender| sender.org).collect();
        (!orgs.is_empty()).then_some(orgs)
    }
}
