//! The App's key pair, generated so that no private key is committed.

use std::sync::LazyLock;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use base64::prelude::{BASE64_STANDARD, Engine};
use jsonwebtoken::DecodingKey;

/// A 2048-bit key in PKCS#8 is a header of this length, and then the key in PKCS#1.
const PKCS8_HEADER: usize = 26;
const LABEL: &str = "RSA PRIVATE KEY";

pub struct AppKey {
    pub pem: String,
    pub public: DecodingKey,
}

pub static APP_KEY: LazyLock<AppKey> = LazyLock::new(|| {
    let pair = KeyPair::generate(KeySize::Rsa2048).expect("a key pair");
    let pkcs8 = pair.as_der().expect("an encoded key");
    let lines = pkcs8.as_ref()[PKCS8_HEADER..].chunks(48);
    let lines: String = lines.map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
    AppKey {
        pem: format!("-----BEGIN {LABEL}-----\n{lines}-----END {LABEL}-----\n"),
        public: DecodingKey::from_rsa_der(pair.public_key().as_ref()),
    }
});
