//! One-time links, and the paths at which the console must answer them.
//!
//! Mail scanners open every link, so looking at one never spends it.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chrono::TimeDelta;
use sha2::{Digest, Sha256};
use store::GlobalTx;
pub use store::links::Purpose;
use store::links::{self, Link};
use url::Url;

use crate::{Accounts, Error, Result};

pub const SIGN_UP: &str = "/sign-up/finish";
pub const RESET: &str = "/reset/finish";
pub const NEW_ADDRESS: &str = "/confirm-address";
pub const INVITATION: &str = "/invitation";
pub const OPERATOR: &str = "/become-operator";
/// Where mail sends people for a new link of their own.
pub const FORGOT_PASSWORD: &str = "/reset";

/// 256 random bits, safe in a URL.
pub fn new_token() -> String {
    URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}

/// All that is stored of a token.
pub fn token_hash(token: &str) -> [u8; 32] {
    Sha256::digest(token.trim()).into()
}

impl Accounts {
    /// The full URL of one of the console's paths.
    pub fn url(&self, path: &str) -> Url {
        let mut url = self.public_url.clone();
        url.set_path(path);
        url
    }

    /// Fails with [`Error::DeadLink`] unless the link would work now.
    pub async fn read_link(&self, purpose: Purpose, token: &str) -> Result<Link> {
        let mut tx = self.db.global().await?;
        let link = links::find(&mut tx, purpose, &token_hash(token), self.clock.now()).await?;
        link.ok_or(Error::DeadLink)
    }

    pub(crate) async fn issue_link(
        &self,
        tx: &mut GlobalTx,
        purpose: Purpose,
        link: &Link,
    ) -> Result<Url> {
        let (path, lifetime) = match purpose {
            Purpose::SignUp => (SIGN_UP, TimeDelta::hours(24)),
            Purpose::Reset => (RESET, TimeDelta::minutes(10)),
            Purpose::NewAddress => (NEW_ADDRESS, TimeDelta::hours(24)),
            Purpose::Operator => (OPERATOR, TimeDelta::hours(24)),
        };
        let token = new_token();
        links::put(tx, purpose, &token_hash(&token), link, self.clock.now() + lifetime).await?;
        let mut url = self.url(path);
        url.query_pairs_mut().append_pair("token", &token);
        Ok(url)
    }
}

/// Spends a link that [`Accounts::read_link`] accepted, unless another request has done so since.
pub(crate) async fn spend(tx: &mut GlobalTx, token: &str) -> Result<()> {
    links::spend(tx, &token_hash(token)).await?.then_some(()).ok_or(Error::DeadLink)
}
