//! Single-use codes that stand in for a lost second factor.
//!
//! With 120 random bits each they cannot be guessed, so a fast hash is enough.

use std::net::IpAddr;

use domain::UserId;
use sha2::{Digest, Sha256};
use store::GlobalTx;
use store::audit::{self, Action};
use store::factors::authenticator_apps::{self, AuthenticatorApp};
use store::factors::recovery_codes;
use store::users::User;

use super::{Checked, normalize};
use crate::{Accounts, Caller, Error, Result};

const COUNT: usize = 10;
/// Crockford's base 32, which has no letter that looks like a digit.
const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
pub(super) const LENGTH: usize = 24;
const GROUP: usize = 6;
pub(super) const WRONG: &str = "That recovery code is wrong or has been used.";

/// To be shown once. Only their hashes are kept.
pub struct RecoveryCodes(pub Vec<String>);

impl RecoveryCodes {
    pub(super) async fn replace(tx: &mut GlobalTx, user_id: UserId) -> Result<Self> {
        let codes: Vec<String> = (0..COUNT).map(|_| generate()).collect();
        let hashes: Vec<_> = codes.iter().map(|code| hash(code)).collect();
        recovery_codes::replace(tx, user_id, &hashes).await?;
        Ok(Self(codes))
    }
}

impl Accounts {
    pub async fn replace_recovery_codes(&self, caller: &Caller) -> Result<RecoveryCodes> {
        let (mut tx, user) = self.begin_change(caller).await?;
        if !user.has_second_factor() {
            return Err(Error::refused("Add an authenticator app or a passkey first."));
        }
        let codes = RecoveryCodes::replace(&mut tx, user.id).await?;
        let what = "New recovery codes were made for your account. The old ones no longer work.";
        self.commit_change(tx, caller, Action::ReplaceRecoveryCodes, what).await?;
        Ok(codes)
    }

    /// A right code also brings back an app that too many failures had switched off.
    pub(super) async fn spend_recovery_code(
        &self,
        tx: &mut GlobalTx,
        user: &User,
        code: &str,
        ip: IpAddr,
    ) -> Result<Checked> {
        if !recovery_codes::spend(tx, user.id, &hash(code)).await? {
            return Ok(Checked::Wrong(WRONG));
        }
        if let Some(app) = authenticator_apps::find(tx, user.id).await? {
            authenticator_apps::put(tx, user.id, &AuthenticatorApp { failures: 0, ..app }).await?;
        }
        let actor = self.actor(Some(user), ip);
        audit::record_for_account(tx, &actor, Some(user.id), Action::UseRecoveryCode).await?;
        let left = recovery_codes::count(tx, user.id).await?;
        let what = format!("A recovery code was used to sign in. You have {left} left.");
        self.notify(tx, user, &what).await?;
        Ok(Checked::Right)
    }
}

fn generate() -> String {
    let character = |_| char::from(ALPHABET[rand::random_range(..ALPHABET.len())]);
    let groups = (0..LENGTH / GROUP).map(|_| (0..GROUP).map(character).collect::<String>());
    groups.collect::<Vec<_>>().join("-")
}

fn hash(code: &str) -> Vec<u8> {
    Sha256::digest(normalize(code)).to_vec()
}
