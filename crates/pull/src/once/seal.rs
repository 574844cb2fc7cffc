//! Packs a value into a hidden line at the end of our summary, and signs it.
//!
//! Anyone with write access can edit our comments, and every workflow posts as the same bot. So
//! the author of a comment proves little of what is in it.
//!
//! Invariant: a line opens only with the secret, repository, pull request and job that sealed it.

use std::io::{Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use domain::RepoId;
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use hmac::{Hmac, KeyInit, Mac};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::Sha256;

const OPENING: &str = "\n\n<!-- plumbline:ledger ";
const CLOSING: &str = " -->";
/// Far more than any line of ours unpacks to.
const MAX_JSON_BYTES: u64 = 8 << 20;

pub struct Seal(Hmac<Sha256>);

impl Seal {
    pub fn new(secret: &SecretString, repository: RepoId, number: u64, job: &str) -> Self {
        let mac = Hmac::new_from_slice(secret.expose_secret().as_bytes()).expect("any key will do");
        Self(mac.chain_update(format!("plumbline ledger 1\0{repository}\0{number}\0{job}\0")))
    }

    pub fn close(&self, value: &impl Serialize) -> String {
        let mut packer = DeflateEncoder::new(Vec::new(), Compression::default());
        let json = serde_json::to_vec(value).expect("our own types have a JSON form");
        let packed = packer.write_all(&json).and_then(|()| packer.finish());
        let packed = BASE64_STANDARD.encode(packed.expect("memory takes any write"));
        let signature = self.0.clone().chain_update(&packed).finalize().into_bytes();
        format!("{OPENING}{packed} {}{CLOSING}", BASE64_STANDARD.encode(signature))
    }

    pub fn open<T: DeserializeOwned>(&self, comment: &str) -> Option<T> {
        let (packed, signature) = parts(comment)?;
        let signature = BASE64_STANDARD.decode(signature).ok()?;
        self.0.clone().chain_update(packed).verify_slice(&signature).ok()?;
        peek(comment)
    }
}

/// What a comment claims to hold, whoever may have written that.
pub fn peek<T: DeserializeOwned>(comment: &str) -> Option<T> {
    let packed = BASE64_STANDARD.decode(parts(comment)?.0).ok()?;
    let mut json = Vec::new();
    DeflateDecoder::new(&packed[..]).take(MAX_JSON_BYTES).read_to_end(&mut json).ok()?;
    serde_json::from_slice(&json).ok()
}

/// The comment as people see it.
pub fn without(comment: &str) -> &str {
    split(comment).map_or(comment, |(text, _)| text.trim_end())
}

fn parts(comment: &str) -> Option<(&str, &str)> {
    split(comment)?.1.split_once(CLOSING)?.0.split_once(' ')
}

/// A browser saves an edited comment with CRLF.
fn split(comment: &str) -> Option<(&str, &str)> {
    comment.rsplit_once(&OPENING[1..])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn seal(secret: &str, repository: i64, number: u64, job: &str) -> Seal {
        Seal::new(&secret.into(), RepoId(repository), number, job)
    }

    #[test]
    fn a_line_opens_only_where_it_was_sealed_and_as_it_was_sealed() {
        let ours = seal("key", 1, 2, "job");
        let comment = format!("Text{}", ours.close(&"kept"));
        for saved in [comment.clone(), comment.replace('\n', "\r\n")] {
            assert_eq!((ours.open(&saved), without(&saved)), (Some("kept".to_owned()), "Text"));
        }
        let others =
            [("other", 1, 2, "job"), ("key", 9, 2, "job"), ("key", 1, 9, "job"), ("key", 1, 2, "")];
        for (secret, repository, number, job) in others {
            assert_eq!(seal(secret, repository, number, job).open::<String>(&comment), None);
        }

        let forged = ours.close(&"forged");
        let swapped = comment.replace(parts(&comment).unwrap().0, parts(&forged).unwrap().0);
        assert_eq!(
            (ours.open::<String>(&swapped), peek(&swapped)),
            (None, Some("forged".to_owned()))
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn no_text_before_a_line_hides_it_and_no_edit_makes_it_say_something_else(
            text in "(\n|<!-- plumbline:ledger | -->| |AAAA|é){0,8}",
            at in any::<prop::sample::Index>(),
            edit in "[A-Za-z0-9+/= é\n-]{0,2}",
        ) {
            let ours = seal("key", 1, 2, "job");
            let mut line = ours.close(&text);
            prop_assert_eq!(ours.open(&format!("{text}{line}")), Some(text.clone()));

            let at = at.index(line.len());
            line.replace_range(at..=at, &edit);
            prop_assert!(ours.open::<String>(&line).is_none_or(|opened| opened == text));
        }
    }
}
