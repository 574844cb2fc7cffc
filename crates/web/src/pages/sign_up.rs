//! Making an account: from a mailed link, or from the operator's link.

use accounts::Registration;
use accounts::links::Purpose;
use askama::Template;
use askama_web::WebTemplate;
use axum::response::{IntoResponse, Response};
use secrecy::SecretString;
use serde::Deserialize;
use store::users::User;

use super::steps::{Address, MailSentPage, Onward, Token};
use crate::Result;
use crate::access::Visitor;
use crate::forms::{Errors, Form, Query, rejected};
use crate::page::Page;
use crate::paths::{self, ReturnTo};
use crate::routes::Routes;

pub fn routes(routes: &mut Routes) {
    routes.get(paths::SIGN_UP, show).post(paths::SIGN_UP, request);
    routes.get(paths::FINISH_SIGN_UP, show_finish).post(paths::FINISH_SIGN_UP, finish);
    routes.get(paths::BECOME_OPERATOR, show_operator).post(paths::BECOME_OPERATOR, create_operator);
}

#[derive(Template, WebTemplate)]
#[template(path = "sign_up/address.html")]
struct AddressPage {
    page: Page,
    next: ReturnTo,
    email: String,
    errors: Errors,
    sign_ups_open: bool,
    github_available: bool,
}

impl AddressPage {
    async fn new(visitor: &Visitor, next: ReturnTo, email: String, errors: Errors) -> Result<Self> {
        let sign_ups_open = visitor.accounts.sign_ups_open().await?;
        let github_available = visitor.connector.app().await?.is_some();
        Ok(Self {
            page: visitor.page().await?,
            next,
            email,
            errors,
            sign_ups_open,
            github_available,
        })
    }
}

async fn show(visitor: Visitor, Query(Onward { next }): Query<Onward>) -> Result<AddressPage> {
    AddressPage::new(&visitor, next, String::new(), Errors::default()).await
}

async fn request(
    visitor: Visitor,
    Query(Onward { next }): Query<Onward>,
    Form(Address { email }): Form<Address>,
) -> Result<Response> {
    match visitor.accounts.request_sign_up(&email, next.as_str(), visitor.ip).await {
        Ok(()) => Ok(MailSentPage { page: visitor.page().await?, email }.into_response()),
        Err(error) => {
            Ok(rejected(AddressPage::new(&visitor, next, email, error.try_into()?).await?))
        }
    }
}

#[derive(Default, Deserialize)]
struct Details {
    #[serde(default)]
    email: String,
    name: String,
    password: SecretString,
}

#[derive(Template, WebTemplate)]
#[template(path = "sign_up/details.html")]
struct DetailsPage {
    page: Page,
    input: Details,
    errors: Errors,
    is_operator: bool,
}

async fn show_finish(
    visitor: Visitor,
    Query(Token { token }): Query<Token>,
) -> Result<DetailsPage> {
    let email = visitor.accounts.read_link(Purpose::SignUp, &token).await?.email;
    let input = Details { email, ..Details::default() };
    Ok(DetailsPage {
        page: visitor.page().await?,
        input,
        errors: Errors::default(),
        is_operator: false,
    })
}

async fn finish(
    visitor: Visitor,
    Query(Token { token }): Query<Token>,
    Form(input): Form<Details>,
) -> Result<Response> {
    let link = visitor.accounts.read_link(Purpose::SignUp, &token).await?;
    match visitor
        .accounts
        .finish_sign_up(&token, &input.name, input.password.clone(), visitor.ip)
        .await
    {
        Ok(user) => enter(&visitor, &user, link.return_to.unwrap_or_default()).await,
        Err(error) => {
            let (errors, input) = (error.try_into()?, Details { email: link.email, ..input });
            Ok(rejected(DetailsPage {
                page: visitor.page().await?,
                input,
                errors,
                is_operator: false,
            }))
        }
    }
}

async fn show_operator(
    visitor: Visitor,
    Query(Token { token }): Query<Token>,
) -> Result<DetailsPage> {
    visitor.accounts.read_link(Purpose::Operator, &token).await?;
    let (input, errors) = Default::default();
    Ok(DetailsPage { page: visitor.page().await?, input, errors, is_operator: true })
}

async fn create_operator(
    visitor: Visitor,
    Query(Token { token }): Query<Token>,
    Form(input): Form<Details>,
) -> Result<Response> {
    let created = async {
        let (name, password) = (input.name.clone(), Some(input.password.clone()));
        let registration =
            Registration { email: input.email.parse()?, name, password, github_id: None };
        visitor.accounts.create_operator(&token, registration, visitor.ip).await
    };
    match created.await {
        // The operator's pages lead on to enrolling a second factor.
        Ok(user) => enter(&visitor, &user, paths::OPERATOR.to_owned()).await,
        Err(error) => {
            let errors = error.try_into()?;
            Ok(rejected(DetailsPage {
                page: visitor.page().await?,
                input,
                errors,
                is_operator: true,
            }))
        }
    }
}

async fn enter(visitor: &Visitor, user: &User, next: String) -> Result<Response> {
    let progress = visitor.accounts.first_factor_passed(user, "password", visitor.ip).await?;
    visitor.advance(progress, &next.into()).await
}
