//! Adding and removing passkeys and security keys. `static/passkeys.js` is the browser's half.

use accounts::PasskeyCeremony;
use askama::Template;
use askama_web::WebTemplate;
use axum::Json;
use axum::response::Response;
use domain::PasskeyId;
use serde::Deserialize;

use super::security::factor_added;
use crate::access::{Fresh, SignedIn};
use crate::forms::{Errors, Form, Path, rejected};
use crate::page::Page;
use crate::routes::Routes;
use crate::{Result, WebError, paths};

pub fn routes(routes: &mut Routes) {
    routes.get(paths::PASSKEYS, show).post(paths::PASSKEYS, add);
    routes.post(paths::PASSKEY_OPTIONS, options);
    routes.post("/account/security/passkeys/{id}/remove", remove);
}

#[derive(Template, WebTemplate)]
#[template(path = "account/passkey.html")]
struct AddPage {
    page: Page,
    name: String,
    errors: Errors,
}

async fn show(Fresh(me): Fresh<SignedIn>) -> Result<AddPage> {
    if !me.accounts.passkeys_available() {
        return Err(WebError::Detour(paths::SECURITY.to_owned()));
    }
    Ok(AddPage { page: me.page().await?, name: String::new(), errors: Errors::default() })
}

async fn options(Fresh(me): Fresh<SignedIn>) -> Result<Json<PasskeyCeremony>> {
    Ok(Json(me.accounts.begin_passkey_registration(me.user(), me.session_key().await?).await?))
}

#[derive(Deserialize)]
struct NewPasskey {
    name: String,
    credential: String,
}

async fn add(
    Fresh(me): Fresh<SignedIn>,
    Form(NewPasskey { name, credential }): Form<NewPasskey>,
) -> Result<Response> {
    match me.accounts.add_passkey(&me.caller, me.session_key().await?, &name, &credential).await {
        Ok(codes) => factor_added(&me, "Your passkey is added.", codes).await,
        Err(error) => {
            Ok(rejected(AddPage { errors: error.try_into()?, page: me.page().await?, name }))
        }
    }
}

async fn remove(Fresh(me): Fresh<SignedIn>, Path(id): Path<PasskeyId>) -> Result<Response> {
    if !me.accounts.remove_passkey(&me.caller, id).await? {
        return Err(WebError::NotFound);
    }
    me.done("The passkey is removed.", paths::SECURITY).await
}
