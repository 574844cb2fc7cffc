//! A user's name and address, and deleting their account.

use askama::Template;
use askama_web::WebTemplate;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use store::organizations::Organization;

use crate::access::{Fresh, SignedIn};
use crate::forms::{Errors, Form, Query, rejected};
use crate::page::Page;
use crate::pages::steps::{Address, MailSentPage, Token};
use crate::routes::Routes;
use crate::{Result, paths};

pub fn routes(routes: &mut Routes) {
    routes.get(paths::ACCOUNT, show).post(paths::ACCOUNT, rename);
    routes.get(paths::ADDRESS, show_address).post(paths::ADDRESS, request_address);
    routes.get(paths::CONFIRM_ADDRESS, show_confirm).post(paths::CONFIRM_ADDRESS, confirm_address);
    routes.get(paths::DELETE_ACCOUNT, show_delete).post(paths::DELETE_ACCOUNT, delete);
}

#[derive(Template, WebTemplate)]
#[template(path = "account/profile.html")]
struct ProfilePage {
    page: Page,
    name: String,
    email: String,
    errors: Errors,
}

impl ProfilePage {
    async fn new(me: &SignedIn, name: String, errors: Errors) -> Result<Self> {
        Ok(Self { page: me.page().await?, name, email: me.user().email.clone(), errors })
    }
}

async fn show(me: SignedIn) -> Result<ProfilePage> {
    ProfilePage::new(&me, me.user().name.clone(), Errors::default()).await
}

#[derive(Deserialize)]
struct Name {
    name: String,
}

async fn rename(me: SignedIn, Form(Name { name }): Form<Name>) -> Result<Response> {
    match me.accounts.rename(&me.caller, &name).await {
        Ok(()) => me.done("Your name is saved.", paths::ACCOUNT).await,
        Err(error) => Ok(rejected(ProfilePage::new(&me, name, error.try_into()?).await?)),
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "account/address.html")]
struct AddressPage {
    page: Page,
    email: String,
    errors: Errors,
}

async fn show_address(Fresh(me): Fresh<SignedIn>) -> Result<AddressPage> {
    Ok(AddressPage { page: me.page().await?, email: String::new(), errors: Errors::default() })
}

async fn request_address(
    Fresh(me): Fresh<SignedIn>,
    Form(Address { email }): Form<Address>,
) -> Result<Response> {
    let page = me.page().await?;
    match me.accounts.request_new_address(&me.caller, &email).await {
        Ok(()) => Ok(MailSentPage { page, email }.into_response()),
        Err(error) => Ok(rejected(AddressPage { page, email, errors: error.try_into()? })),
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "account/confirm_address.html")]
struct ConfirmPage {
    page: Page,
    email: String,
}

async fn show_confirm(me: SignedIn, Query(Token { token }): Query<Token>) -> Result<ConfirmPage> {
    let email = me.accounts.read_new_address(&me.caller, &token).await?;
    Ok(ConfirmPage { page: me.page().await?, email })
}

async fn confirm_address(me: SignedIn, Query(Token { token }): Query<Token>) -> Result<Response> {
    me.accounts.confirm_new_address(&me.caller, &token).await?;
    me.done("Your address is changed.", paths::ACCOUNT).await
}

#[derive(Template, WebTemplate)]
#[template(path = "account/delete.html")]
struct DeletePage {
    page: Page,
    solely_owned: Vec<Organization>,
    email: String,
    errors: Errors,
}

impl DeletePage {
    async fn new(me: &SignedIn, email: String, errors: Errors) -> Result<Self> {
        let solely_owned = me.accounts.solely_owned(me.user()).await?;
        Ok(Self { page: me.page().await?, solely_owned, email, errors })
    }
}

async fn show_delete(Fresh(me): Fresh<SignedIn>) -> Result<DeletePage> {
    DeletePage::new(&me, String::new(), Errors::default()).await
}

async fn delete(
    Fresh(me): Fresh<SignedIn>,
    Form(Address { email }): Form<Address>,
) -> Result<Response> {
    if let Err(error) = me.accounts.delete_account(&me.caller, &email).await {
        return Ok(rejected(DeletePage::new(&me, email, error.try_into()?).await?));
    }
    me.forget().await?;
    me.done("Your account is deleted.", paths::HOME).await
}
