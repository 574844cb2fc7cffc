//! The sealed form of a secret. Both layers are AES-256-GCM, stored behind their random nonce.

use aes_gcm::Aes256Gcm;
use aes_gcm::aead::{Aead, Generate, KeyInit, Nonce, Payload};
use domain::OrgId;
use secrecy::SecretString;
use secrecy::zeroize::Zeroizing;

use super::keys::{KeyBytes, Keys, random_key};
use crate::{Error, Result};

const VERSION: i16 = 1;

/// Where a secret is kept. Both layers are bound to it.
pub(super) struct Place {
    pub org_id: Option<OrgId>,
    pub purpose: String,
    pub id: String,
}

pub(super) struct Envelope {
    pub version: i16,
    pub key_id: String,
    pub wrapped_key: Vec<u8>,
    pub ciphertext: Vec<u8>,
}

impl Envelope {
    pub fn seal(keys: &Keys, place: &Place, secret: &str) -> Self {
        let data_key = random_key();
        Self::wrap(keys, place, &data_key, place.encrypt(&data_key, secret.as_bytes()))
    }

    pub fn open(&self, keys: &Keys, place: &Place) -> Result<SecretString> {
        let secret = place.decrypt(&self.data_key(keys, place)?, &self.ciphertext)?;
        Ok(str::from_utf8(&secret).map_err(|_| place.damaged())?.into())
    }

    /// The same ciphertext, with its data key under the current master key.
    pub fn rewrap(self, keys: &Keys, place: &Place) -> Result<Self> {
        Ok(Self::wrap(keys, place, &self.data_key(keys, place)?, self.ciphertext))
    }

    fn wrap(keys: &Keys, place: &Place, data_key: &KeyBytes, ciphertext: Vec<u8>) -> Self {
        let key = keys.current();
        let wrapped_key = place.encrypt(&key.bytes, data_key.as_slice());
        Self { version: VERSION, key_id: key.id.clone(), wrapped_key, ciphertext }
    }

    fn data_key(&self, keys: &Keys, place: &Place) -> Result<KeyBytes> {
        if self.version != VERSION {
            return Err(place.damaged());
        }
        let key = keys.find(&self.key_id).ok_or_else(|| Error::UnknownKey(self.key_id.clone()))?;
        let data_key = place.decrypt(&key.bytes, &self.wrapped_key)?;
        Ok(Zeroizing::new(data_key.as_slice().try_into().map_err(|_| place.damaged())?))
    }
}

impl Place {
    fn encrypt(&self, key: &KeyBytes, msg: &[u8]) -> Vec<u8> {
        let nonce = Nonce::<Aes256Gcm>::generate();
        let sealed = cipher(key).encrypt(&nonce, Payload { msg, aad: &self.associated_data() });
        [nonce.as_slice(), &sealed.expect("a secret is under 64 GiB")].concat()
    }

    fn decrypt(&self, key: &KeyBytes, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
        let (nonce, msg) = sealed.split_first_chunk::<12>().ok_or_else(|| self.damaged())?;
        let plain =
            cipher(key).decrypt(nonce.into(), Payload { msg, aad: &self.associated_data() });
        plain.map(Zeroizing::new).map_err(|_| self.damaged())
    }

    /// Only the last field can hold the separator, so no two places give the same bytes.
    fn associated_data(&self) -> Vec<u8> {
        let owner = self.org_id.map(|id| id.to_string()).unwrap_or_default();
        format!("{VERSION}/{owner}/{}/{}", self.purpose, self.id).into_bytes()
    }

    fn damaged(&self) -> Error {
        Error::DamagedSecret { purpose: self.purpose.clone(), id: self.id.clone() }
    }
}

fn cipher(key: &KeyBytes) -> Aes256Gcm {
    Aes256Gcm::new((&**key).into())
}
