//! What account mail says. None of it repeats a name, so a stranger cannot write to anyone in it.

use chrono::{DateTime, Utc};
use url::Url;

use super::Letter;

const NOT_YOU: &str = "If you did not ask for this, you can ignore it.";

pub fn sign_up(link: &Url) -> Letter {
    let text = "Open this link to choose a password and finish signing up:";
    with_link("Finish signing up for Plumbline", text, link, "It works once, for 24 hours.")
}

pub fn reset(link: &Url) -> Letter {
    let text = "Open this link to choose a new password:";
    with_link("Reset your Plumbline password", text, link, "It works once, for 10 minutes.")
}

pub fn new_address(link: &Url) -> Letter {
    let text = "Open this link to use this address for your Plumbline account:";
    with_link("Confirm your new address for Plumbline", text, link, "It works once, for 24 hours.")
}

pub fn already_registered(reset: &Url) -> Letter {
    let text = "This address has a Plumbline account already, so sign in with it.\n\
                If you have lost the password, you can reset it here:";
    with_link("You already have a Plumbline account", text, reset, "Nothing has changed.")
}

pub fn no_account(home: &Url) -> Letter {
    let text = "Someone asked to reset a password, but this address has no account at:";
    with_link("Reset your Plumbline password", text, home, "You may have signed up with another.")
}

pub fn sign_ups_closed() -> Letter {
    let text = "Sign-ups are closed, and this address has no invitation.\n\
                Ask an owner of your team's organization for one.";
    letter("Plumbline sign-ups are closed", &[text, NOT_YOU])
}

pub fn account_deleted() -> Letter {
    letter("Your Plumbline account is deleted", &["Your account has been deleted, as you asked."])
}

pub fn security_notice(what: &str, at: DateTime<Utc>, reset: &Url) -> Letter {
    let when = format!("This was on {}.", at.format("%-d %B %Y at %H:%M UTC"));
    let advice = "If it was not you, reset your password now, and tell the service's operator:";
    letter("Security notice for your Plumbline account", &[what, &when, advice, reset.as_str()])
}

fn with_link(subject: &str, text: &str, link: &Url, note: &str) -> Letter {
    letter(subject, &[text, link.as_str(), &format!("{note}\n{NOT_YOU}")])
}

fn letter(subject: &str, paragraphs: &[&str]) -> Letter {
    Letter { subject: subject.to_owned(), body: paragraphs.join("\n\n") + "\n" }
}
