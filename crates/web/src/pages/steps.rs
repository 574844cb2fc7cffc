//! The inputs and the page that several of the account's flows have in common.

use askama::Template;
use askama_web::WebTemplate;
use secrecy::SecretString;
use serde::Deserialize;

use crate::page::Page;
use crate::paths::ReturnTo;

/// Each step's form posts to its own URL, so this is carried in the query all the way.
#[derive(Deserialize)]
pub struct Onward {
    #[serde(default)]
    pub next: ReturnTo,
}

/// A link that lost its token is a dead link like any other.
#[derive(Deserialize)]
pub struct Token {
    #[serde(default)]
    pub token: String,
}

#[derive(Deserialize)]
pub struct Address {
    pub email: String,
}

#[derive(Deserialize)]
pub struct Password {
    pub password: SecretString,
}

#[derive(Deserialize)]
pub struct Code {
    pub code: String,
}

#[derive(Template, WebTemplate)]
#[template(path = "mail_sent.html")]
pub struct MailSentPage {
    pub page: Page,
    pub email: String,
}
