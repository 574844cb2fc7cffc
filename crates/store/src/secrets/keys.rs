//! Master keys, and the keys that are derived from them for each purpose.

use std::str::FromStr;

use aes_gcm::aead::Generate;
use hkdf::Hkdf;
use secrecy::zeroize::Zeroizing;
use secrecy::{ExposeSecret, SecretString};
use sha2::Sha256;

use super::Source;

pub(super) type KeyBytes = Zeroizing<[u8; 32]>;

/// The master keys. The first one writes, and all of them read.
///
/// As text, each is 64 hexadecimal digits, and commas or white space part them.
pub struct Keyring {
    masters: Vec<KeyBytes>,
    pub(super) source: Option<Source>,
}

/// None of these quotes the text, which may be most of a real key.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum KeyError {
    #[error("no key is given")]
    Missing,
    #[error("key {0} in the list is not 64 hexadecimal digits")]
    Malformed(usize),
    #[error("key {0} in the list was not exported for {1}")]
    OtherPurpose(usize, &'static str),
}

impl Keyring {
    /// The text of a new master key.
    pub fn generate() -> SecretString {
        hex::encode(random_key().as_slice()).into()
    }

    /// Names the key that writes, and tells nothing about it.
    pub fn current_id(&self) -> String {
        key_id(&self.masters[0])
    }

    /// In the order of the list.
    pub fn ids(&self) -> impl Iterator<Item = String> {
        self.masters.iter().map(key_id)
    }

    pub fn holds(&self, id: &str) -> bool {
        self.ids().any(|own| own == id)
    }

    /// Its sealers and openers will use whichever keys `source` gives at the time.
    pub fn following(self, source: Source) -> Self {
        Self { source: Some(source), ..self }
    }

    pub(super) fn derive(&self, purpose: &str) -> Keys {
        let info = format!("plumbline wrapping key for {purpose}");
        let derive = |master| Key { id: key_id(master), bytes: expand(master, &info) };
        Keys(self.masters.iter().map(derive).collect())
    }
}

impl FromStr for Keyring {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        Ok(Self { masters: parse_list(text, decode)?, source: None })
    }
}

/// One purpose's wrapping keys, in the order of their master keys. There is at least one.
pub(super) struct Keys(Vec<Key>);

pub(super) struct Key {
    /// That of its master key.
    pub id: String,
    pub bytes: KeyBytes,
}

impl Keys {
    pub fn current(&self) -> &Key {
        &self.0[0]
    }

    pub fn find(&self, id: &str) -> Option<&Key> {
        self.0.iter().find(|key| key.id == id)
    }

    pub fn export(&self, purpose: &str) -> SecretString {
        let text = |key: &Key| {
            let digits = SecretString::from(hex::encode(key.bytes.as_slice()));
            format!("{purpose}:{}:{}", key.id, digits.expose_secret())
        };
        self.0.iter().map(text).collect::<Vec<_>>().join(",").into()
    }

    pub fn import(purpose: &'static str, text: &str) -> Result<Self, KeyError> {
        let parse = |number, entry: &str| match entry.split(':').collect::<Vec<_>>()[..] {
            [name, id, digits] if name == purpose => {
                Ok(Key { id: id.to_owned(), bytes: decode(number, digits)? })
            }
            _ => Err(KeyError::OtherPurpose(number, purpose)),
        };
        parse_list(text, parse).map(Self)
    }
}

pub(super) fn random_key() -> KeyBytes {
    Zeroizing::new(Generate::generate())
}

fn parse_list<T>(
    text: &str,
    parse: impl Fn(usize, &str) -> Result<T, KeyError>,
) -> Result<Vec<T>, KeyError> {
    let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | '\u{feff}');
    let entries = (1..).zip(text.split(is_separator).filter(|entry| !entry.is_empty()));
    let keys =
        entries.map(|(number, entry)| parse(number, entry)).collect::<Result<Vec<_>, _>>()?;
    if keys.is_empty() { Err(KeyError::Missing) } else { Ok(keys) }
}

fn decode(number: usize, digits: &str) -> Result<KeyBytes, KeyError> {
    let mut key = KeyBytes::default();
    hex::decode_to_slice(digits, key.as_mut_slice()).map_err(|_| KeyError::Malformed(number))?;
    Ok(key)
}

fn key_id(master: &KeyBytes) -> String {
    hex::encode(&expand(master, "plumbline key id")[..6])
}

fn expand(master: &KeyBytes, info: &str) -> KeyBytes {
    let mut key = KeyBytes::default();
    Hkdf::<Sha256>::new(None, master.as_slice())
        .expand(info.as_bytes(), key.as_mut_slice())
        .expect("HKDF gives up to 8,160 bytes");
    key
}
