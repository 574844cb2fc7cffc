//! Adding and removing an authenticator app.

use accounts::AppSetup;
use anyhow::Context;
use askama::Template;
use askama_web::WebTemplate;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Redirect, Response};
use qrcode::QrCode;
use qrcode::render::svg;

use super::security::factor_added;
use crate::access::{Fresh, SignedIn};
use crate::forms::{Errors, Form, rejected};
use crate::page::Page;
use crate::pages::steps::Code;
use crate::routes::Routes;
use crate::{Result, WebError, paths};

pub fn routes(routes: &mut Routes) {
    routes.post(paths::APP_BEGIN, begin);
    routes.get(paths::APP, show).post(paths::APP, confirm);
    routes.get(paths::APP_QR, qr_code);
    routes.post(paths::APP_REMOVE, remove);
}

async fn begin(Fresh(me): Fresh<SignedIn>) -> Result<Redirect> {
    me.accounts.begin_app_setup(&me.caller).await?;
    Ok(Redirect::to(paths::APP))
}

#[derive(Template, WebTemplate)]
#[template(path = "account/authenticator_app.html")]
struct SetupPage {
    page: Page,
    /// In groups of four, to be typed.
    key: String,
    errors: Errors,
}

impl SetupPage {
    async fn new(me: &SignedIn, errors: Errors) -> Result<Self> {
        let key: Vec<char> = setup(me).await?.base32_key.chars().collect();
        let key = key.chunks(4).map(String::from_iter).collect::<Vec<_>>().join(" ");
        Ok(Self { page: me.page().await?, key, errors })
    }
}

async fn show(Fresh(me): Fresh<SignedIn>) -> Result<SetupPage> {
    SetupPage::new(&me, Errors::default()).await
}

async fn qr_code(Fresh(me): Fresh<SignedIn>) -> Result<impl IntoResponse> {
    let code = QrCode::new(setup(&me).await?.otpauth_url).context("cannot draw the QR code")?;
    Ok(([(CONTENT_TYPE, "image/svg+xml")], code.render::<svg::Color>().build()))
}

async fn confirm(Fresh(me): Fresh<SignedIn>, Form(Code { code }): Form<Code>) -> Result<Response> {
    match me.accounts.confirm_app(&me.caller, &code).await {
        Ok(codes) => factor_added(&me, "Your authenticator app is on.", codes).await,
        Err(error) => Ok(rejected(SetupPage::new(&me, error.try_into()?).await?)),
    }
}

async fn remove(Fresh(me): Fresh<SignedIn>) -> Result<Response> {
    me.accounts.remove_app(&me.caller).await?;
    me.done("Your authenticator app is removed.", paths::SECURITY).await
}

async fn setup(me: &SignedIn) -> Result<AppSetup> {
    let setup = me.accounts.app_setup(me.user()).await?;
    setup.ok_or_else(|| WebError::Detour(paths::SECURITY.to_owned()))
}
