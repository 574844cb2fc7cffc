//! What people do in many of these tests.

use accounts::Caller;
use chrono::TimeDelta;
use testkit::{Browser, Page, Person, SavedMail, TestConsole};
use web::paths;

pub const ADA: &str = "ada@example.com";
pub const PASSWORD: &str = TestConsole::PASSWORD;
pub const NEW_PASSWORD: &str = "nine loud geese marching";
pub const MISMATCH: &str = "That address and password do not match";

pub async fn sign_in(browser: &mut Browser, email: &str, password: &str) -> Page {
    browser.open(paths::SIGN_IN).await;
    browser.submit("Sign in", &[("Email address", email), ("Password", password)]).await.clone()
}

/// A new browser in which Ada has entered her password.
pub async fn past_password(site: &TestConsole) -> Browser {
    let mut browser = site.browser();
    sign_in(&mut browser, ADA, PASSWORD).await.hides(MISMATCH);
    browser
}

pub async fn enter_code(browser: &mut Browser, code: &str) -> Page {
    browser.post(paths::SECOND_FACTOR, &[("code", code)]).await.clone()
}

pub async fn is_signed_in(browser: &Browser) -> bool {
    browser.clone().open(paths::ACCOUNT).await.path() == paths::ACCOUNT
}

/// Fills in the form for signing up, for a reset or for a new address.
pub async fn ask_for_link(browser: &mut Browser, path: &str, email: &str) -> Page {
    browser.open(path).await;
    let label = if path == paths::ADDRESS { "New email address" } else { "Email address" };
    browser.submit("Send the link", &[(label, email)]).await.clone()
}

pub async fn mailed_link(site: &TestConsole, path: &str, email: &str) -> String {
    site.mail().await;
    ask_for_link(&mut site.browser(), path, email).await.shows("Check your mail");
    only_mail(site).await.link().to_owned()
}

pub async fn only_mail(site: &TestConsole) -> SavedMail {
    let [mail] = site.mail().await.try_into().unwrap();
    mail
}

pub async fn reset_password(site: &TestConsole, email: &str) -> Browser {
    let mut browser = site.browser();
    browser.open(&mailed_link(site, paths::FORGOT_PASSWORD, email).await).await;
    browser.submit("Reset password", &[("New password", NEW_PASSWORD)]).await.shows("is reset");
    browser
}

pub async fn change_password(browser: &mut Browser, current: &str, new: &str) -> Page {
    browser.open(paths::PASSWORD).await;
    let entries = [("Current password", current), ("New password", new)];
    browser.submit("Save password", &entries).await.clone()
}

/// For the calls that have no page of their own.
pub async fn caller(site: &TestConsole, person: &Person) -> Caller {
    let id: tower_sessions::session::Id = person.browser.cookies["plumbline"].parse().unwrap();
    site.console.accounts.resume_session(id.into(), person.browser.ip).await.unwrap().unwrap()
}

pub fn wait(site: &TestConsole, time: TimeDelta) {
    site.console.clock.advance(time);
}

pub fn minutes(count: i64) -> TimeDelta {
    TimeDelta::minutes(count)
}

pub const SECOND: TimeDelta = TimeDelta::seconds(1);
