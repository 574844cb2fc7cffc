//! Resetting a forgotten password.

use accounts::links::Purpose;
use askama::Template;
use askama_web::WebTemplate;
use axum::response::{IntoResponse, Response};

use super::steps::{Address, MailSentPage, Password, Token};
use crate::access::Visitor;
use crate::forms::{Errors, Form, Query, rejected};
use crate::page::Page;
use crate::routes::Routes;
use crate::{Result, paths};

pub fn routes(routes: &mut Routes) {
    routes.get(paths::FORGOT_PASSWORD, show).post(paths::FORGOT_PASSWORD, request);
    routes.get(paths::FINISH_RESET, show_finish).post(paths::FINISH_RESET, finish);
}

#[derive(Template, WebTemplate)]
#[template(path = "reset/address.html")]
struct AddressPage {
    page: Page,
    email: String,
    errors: Errors,
}

async fn show(visitor: Visitor) -> Result<AddressPage> {
    let email = visitor.caller.as_ref().map(|caller| caller.user.email.clone()).unwrap_or_default();
    Ok(AddressPage { page: visitor.page().await?, email, errors: Errors::default() })
}

async fn request(visitor: Visitor, Form(Address { email }): Form<Address>) -> Result<Response> {
    let page = visitor.page().await?;
    match visitor.accounts.request_reset(&email, visitor.ip).await {
        Ok(()) => Ok(MailSentPage { page, email }.into_response()),
        Err(error) => Ok(rejected(AddressPage { page, email, errors: error.try_into()? })),
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "reset/password.html")]
struct PasswordPage {
    page: Page,
    email: String,
    errors: Errors,
}

impl PasswordPage {
    async fn new(visitor: &Visitor, token: &str, errors: Errors) -> Result<Self> {
        let email = visitor.accounts.read_link(Purpose::Reset, token).await?.email;
        Ok(Self { page: visitor.page().await?, email, errors })
    }
}

async fn show_finish(
    visitor: Visitor,
    Query(Token { token }): Query<Token>,
) -> Result<PasswordPage> {
    PasswordPage::new(&visitor, &token, Errors::default()).await
}

async fn finish(
    visitor: Visitor,
    Query(Token { token }): Query<Token>,
    Form(Password { password }): Form<Password>,
) -> Result<Response> {
    match visitor.accounts.finish_reset(&token, password, visitor.ip).await {
        Ok(()) => {
            visitor.done("Your password is reset. Sign in with the new one.", paths::SIGN_IN).await
        }
        Err(error) => Ok(rejected(PasswordPage::new(&visitor, &token, error.try_into()?).await?)),
    }
}
