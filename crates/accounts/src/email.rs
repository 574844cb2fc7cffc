//! Email addresses, in the one form in which they are stored and compared.

use std::str::FromStr;

use crate::Error;

/// SMTP's limit on a path, without its angle brackets.
const MAX_BYTES: usize = 254;

/// Trimmed, in lower case, and safe in a header.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Email(String);

impl Email {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Email {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let address = text.trim().to_lowercase();
        if address.len() <= MAX_BYTES && address.parse::<lettre::Address>().is_ok() {
            Ok(Self(address))
        } else {
            Err(Error::invalid("email", "Enter an address such as name@example.com."))
        }
    }
}
