//! Signing in, stepping up and signing out.

use askama::Template;
use askama_web::WebTemplate;
use axum::Json;
use axum::response::{IntoResponse, Redirect, Response};
use secrecy::SecretString;
use serde::Deserialize;
use store::users::User;

use super::steps::{Code, Onward, Password};
use crate::access::{SignedIn, Visitor};
use crate::forms::{Errors, Form, Query, rejected};
use crate::page::Page;
use crate::paths::{self, ReturnTo};
use crate::routes::Routes;
use crate::{Result, WebError};

pub fn routes(routes: &mut Routes) {
    routes.get(paths::SIGN_IN, show).post(paths::SIGN_IN, check_password);
    routes.get(paths::STEP_UP, show_step_up).post(paths::STEP_UP, step_up);
    routes.get(paths::SECOND_FACTOR, show_second_factor).post(paths::SECOND_FACTOR, check_code);
    routes.post(paths::PASSKEY_SIGN_IN_OPTIONS, passkey_options);
    routes.post(paths::PASSKEY_SIGN_IN, check_passkey);
    routes.post(paths::SIGN_OUT, sign_out);
}

#[derive(Template, WebTemplate)]
#[template(path = "sign_in/password.html")]
struct SignInPage {
    page: Page,
    next: ReturnTo,
    email: String,
    errors: Errors,
    passkeys_available: bool,
    github_available: bool,
}

impl SignInPage {
    async fn new(visitor: &Visitor, next: ReturnTo, email: String, errors: Errors) -> Result<Self> {
        let passkeys_available = visitor.accounts.passkeys_available();
        let github_available = visitor.connector.app().await?.is_some();
        Ok(Self {
            page: visitor.page().await?,
            next,
            email,
            errors,
            passkeys_available,
            github_available,
        })
    }
}

async fn show(visitor: Visitor, Query(Onward { next }): Query<Onward>) -> Result<Response> {
    if visitor.caller.is_some() {
        return Ok(Redirect::to(next.as_str()).into_response());
    }
    Ok(SignInPage::new(&visitor, next, String::new(), Errors::default()).await?.into_response())
}

#[derive(Deserialize)]
struct Credentials {
    email: String,
    password: SecretString,
}

async fn check_password(
    visitor: Visitor,
    Query(Onward { next }): Query<Onward>,
    Form(Credentials { email, password }): Form<Credentials>,
) -> Result<Response> {
    match visitor.accounts.sign_in(&email, password, visitor.ip).await {
        Ok(progress) => visitor.advance(progress, &next).await,
        Err(error) => {
            Ok(rejected(SignInPage::new(&visitor, next, email, error.try_into()?).await?))
        }
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "sign_in/step_up.html")]
struct StepUpPage {
    page: Page,
    next: ReturnTo,
    user: User,
    errors: Errors,
    passkeys_available: bool,
}

impl StepUpPage {
    async fn new(me: &SignedIn, next: ReturnTo, errors: Errors) -> Result<Self> {
        let passkeys_available = me.accounts.passkeys_available();
        Ok(Self {
            page: me.page().await?,
            next,
            user: me.user().clone(),
            errors,
            passkeys_available,
        })
    }
}

async fn show_step_up(me: SignedIn, Query(Onward { next }): Query<Onward>) -> Result<StepUpPage> {
    StepUpPage::new(&me, next, Errors::default()).await
}

async fn step_up(
    me: SignedIn,
    Query(Onward { next }): Query<Onward>,
    Form(Password { password }): Form<Password>,
) -> Result<Response> {
    match me.accounts.sign_in(&me.user().email, password, me.ip).await {
        Ok(progress) => me.advance(progress, &next).await,
        Err(error) => Ok(rejected(StepUpPage::new(&me, next, error.try_into()?).await?)),
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "sign_in/second_factor.html")]
struct SecondFactorPage {
    page: Page,
    next: ReturnTo,
    user: User,
    errors: Errors,
    passkeys_available: bool,
}

impl SecondFactorPage {
    async fn new(visitor: &Visitor, next: ReturnTo, user: User, errors: Errors) -> Result<Self> {
        let passkeys_available = visitor.accounts.passkeys_available();
        Ok(Self { page: visitor.page().await?, next, user, errors, passkeys_available })
    }
}

async fn show_second_factor(
    visitor: Visitor,
    Query(Onward { next }): Query<Onward>,
) -> Result<SecondFactorPage> {
    let Some((_, user)) = visitor.halfway().await? else {
        return Err(WebError::Detour(first_step(&visitor, &next)));
    };
    SecondFactorPage::new(&visitor, next, user, Errors::default()).await
}

async fn check_code(
    visitor: Visitor,
    Query(Onward { next }): Query<Onward>,
    Form(Code { code }): Form<Code>,
) -> Result<Response> {
    let Some((halfway, user)) = visitor.halfway().await? else {
        visitor.warn("That took too long. Start again.").await?;
        return Err(WebError::Detour(first_step(&visitor, &next)));
    };
    match visitor.accounts.check_code(&halfway, &code, visitor.ip).await {
        Ok(proof) => visitor.sign_in(proof, &next).await,
        Err(error) => {
            Ok(rejected(SecondFactorPage::new(&visitor, next, user, error.try_into()?).await?))
        }
    }
}

async fn passkey_options(visitor: Visitor) -> Result<Json<accounts::PasskeyCeremony>> {
    visitor.accounts.admit_challenge(visitor.ip).await?;
    let halfway_user = visitor.halfway().await?.map(|(_, user)| user);
    let user = halfway_user.as_ref().or(visitor.caller.as_ref().map(|caller| &caller.user));
    Ok(Json(visitor.accounts.begin_passkey_sign_in(user, visitor.session_key().await?).await?))
}

#[derive(Deserialize)]
struct Answer {
    credential: String,
}

async fn check_passkey(
    visitor: Visitor,
    Query(Onward { next }): Query<Onward>,
    Form(Answer { credential }): Form<Answer>,
) -> Result<Response> {
    visitor.accounts.admit_challenge(visitor.ip).await?;
    match visitor
        .accounts
        .check_passkey(visitor.session_key().await?, &credential, visitor.ip)
        .await
    {
        Ok(proof) => visitor.sign_in(proof, &next).await,
        Err(accounts::Error::Refused(why)) => {
            visitor.warn(why).await?;
            // It sends on anyone who is not halfway.
            Err(WebError::Detour(next.via(paths::SECOND_FACTOR)))
        }
        Err(error) => Err(error.into()),
    }
}

async fn sign_out(me: SignedIn) -> Result<Response> {
    me.accounts.end_session(&me.caller, me.caller.session.id).await?;
    me.forget().await?;
    me.done("You are signed out.", paths::SIGN_IN).await
}

pub fn first_step(visitor: &Visitor, next: &ReturnTo) -> String {
    next.via(if visitor.caller.is_some() { paths::STEP_UP } else { paths::SIGN_IN })
}
