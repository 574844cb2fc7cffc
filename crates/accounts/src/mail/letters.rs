//! What account mail says. None of it repeats a name, so a stranger cannot write to anyone in it.

use chrono::{DateTime, Utc};
use domain::Role;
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

/// An organization goes by its short name, which can hold no link and no sentence.
pub fn invitation(sender: &str, slug: &str, role: Role, link: &Url) -> Letter {
    let text = format!(
        "{sender} invites you to the organization {slug} on Plumbline,\n\
         which reviews pull requests. Your role there would be {role}.\n\
         Open this link to accept:"
    );
    let note = "It works once, for 7 days, and only for this address. Do not forward it.\n\
                If you did not expect this, you can ignore it.";
    letter(&format!("Join {slug} on Plumbline"), &[&text, link.as_str(), note])
}

pub fn organization_deleted(slug: &str, by: &str) -> Letter {
    let text = format!("{by} has deleted the organization {slug}, of which you were an owner.");
    let advice = "Its GitHub App stays installed until you uninstall it on GitHub.";
    letter(&format!("{slug} is deleted from Plumbline"), &[&text, advice])
}

pub fn organization_suspended(slug: &str, reason: &str) -> Letter {
    let text = format!("The service's operator has suspended the organization {slug}, and says:");
    let note = "Its pages are closed and its pull requests are not reviewed. Nothing is deleted.";
    letter(&format!("{slug} is suspended on Plumbline"), &[&text, reason, note])
}

pub fn organization_restored(slug: &str) -> Letter {
    let text = format!("The service's operator has lifted the suspension of {slug}.");
    letter(&format!("{slug} is restored on Plumbline"), &[&text])
}

fn with_link(subject: &str, text: &str, link: &Url, note: &str) -> Letter {
    letter(subject, &[text, link.as_str(), &format!("{note}\n{NOT_YOU}")])
}

fn letter(subject: &str, paragraphs: &[&str]) -> Letter {
    Letter { subject: subject.to_owned(), body: paragraphs.join("\n\n") + "\n" }
}
