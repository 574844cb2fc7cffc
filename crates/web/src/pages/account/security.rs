//! The ways in which a user signs in, their password and their recovery codes.

use accounts::{Factors, RecoveryCodes};
use askama::Template;
use askama_web::WebTemplate;
use axum::response::{IntoResponse, Response};
use secrecy::SecretString;
use serde::Deserialize;
use store::users::User;

use crate::access::{Fresh, SignedIn};
use crate::forms::{Errors, Form, rejected};
use crate::page::Page;
use crate::routes::Routes;
use crate::{Result, paths};

pub fn routes(routes: &mut Routes) {
    routes.get(paths::SECURITY, show);
    routes.get(paths::PASSWORD, show_password).post(paths::PASSWORD, change_password);
    routes.post(paths::RECOVERY_CODES, replace_codes);
}

#[derive(Template, WebTemplate)]
#[template(path = "account/security.html")]
struct SecurityPage {
    page: Page,
    user: User,
    factors: Factors,
    passkeys_available: bool,
    github_available: bool,
}

async fn show(me: SignedIn) -> Result<SecurityPage> {
    Ok(SecurityPage {
        factors: me.accounts.factors(me.user()).await?,
        page: me.page().await?,
        user: me.user().clone(),
        passkeys_available: me.accounts.passkeys_available(),
        github_available: me.connector.app().await?.is_some(),
    })
}

#[derive(Template, WebTemplate)]
#[template(path = "account/password.html")]
struct PasswordPage {
    page: Page,
    user: User,
    errors: Errors,
}

async fn show_password(Fresh(me): Fresh<SignedIn>) -> Result<PasswordPage> {
    Ok(PasswordPage { page: me.page().await?, user: me.user().clone(), errors: Errors::default() })
}

#[derive(Deserialize)]
struct Passwords {
    #[serde(default)]
    current_password: SecretString,
    password: SecretString,
}

async fn change_password(
    Fresh(me): Fresh<SignedIn>,
    Form(input): Form<Passwords>,
) -> Result<Response> {
    match me.accounts.change_password(&me.caller, input.current_password, input.password).await {
        Ok(()) => {
            me.done("Your password is changed, and your other sessions are ended.", paths::SECURITY)
                .await
        }
        Err(error) => {
            let errors = error.try_into()?;
            Ok(rejected(PasswordPage { page: me.page().await?, user: me.user().clone(), errors }))
        }
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "account/recovery_codes.html")]
struct CodesPage {
    page: Page,
    news: &'static str,
    codes: Vec<String>,
    next: &'static str,
}

async fn replace_codes(Fresh(me): Fresh<SignedIn>) -> Result<Response> {
    let RecoveryCodes(codes) = me.accounts.replace_recovery_codes(&me.caller).await?;
    let (news, next) = ("Your old recovery codes no longer work.", paths::SECURITY);
    Ok(CodesPage { page: me.page().await?, news, codes, next }.into_response())
}

/// New recovery codes are shown at once, because a redirect would have to store them.
pub(super) async fn factor_added(
    me: &SignedIn,
    news: &'static str,
    codes: Option<RecoveryCodes>,
) -> Result<Response> {
    let Some(RecoveryCodes(codes)) = codes else { return me.done(news, paths::SECURITY).await };
    // An operator's first factor is what kept them from their pages.
    let next = if me.user().is_operator { paths::OPERATOR } else { paths::SECURITY };
    Ok(CodesPage { page: me.page().await?, news, codes, next }.into_response())
}
