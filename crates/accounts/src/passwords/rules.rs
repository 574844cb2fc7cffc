//! Which passwords may be chosen: long ones that are not easily guessed, of any characters.

use crate::{Error, Result};

const MIN_CHARACTERS: usize = 15;
const MAX_CHARACTERS: usize = 256;
const PRODUCT: &str = "plumbline";
/// In lower case, one to a line.
const BREACHED: &str = include_str!("../../data/breached-passwords.txt");

pub(super) fn check(password: &str, email: &str) -> Result<()> {
    let length = password.chars().count();
    let lower = password.to_lowercase();
    let problem = if length < MIN_CHARACTERS {
        format!("Use at least {MIN_CHARACTERS} characters. A few unrelated words work well.")
    } else if length > MAX_CHARACTERS {
        format!("Use at most {MAX_CHARACTERS} characters.")
    } else if lower.contains(PRODUCT) {
        "Leave out the word “Plumbline”: it is the first thing that anyone would try.".to_owned()
    } else if lower.contains(email) {
        "Leave out your email address.".to_owned()
    } else if BREACHED.lines().any(|breached| breached == lower) {
        "That password is on a public list of stolen passwords. Choose another.".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::invalid("password", problem))
}
