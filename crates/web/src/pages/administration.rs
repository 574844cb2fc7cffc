//! An organization's name, whether it requires a second factor, and deleting it.

use askama::Template;
use askama_web::WebTemplate;
use axum::response::Response;
use serde::Deserialize;
use store::memberships::{self, Member};

use crate::access::{Fresh, OrgOwner};
use crate::forms::{Errors, Form, rejected};
use crate::page::OrgPage;
use crate::routes::Routes;
use crate::{Result, paths};

pub fn routes(routes: &mut Routes) {
    routes.get("/o/{slug}/admin", show).post("/o/{slug}/admin", rename);
    routes.get("/o/{slug}/admin/mfa", show_mfa).post("/o/{slug}/admin/mfa", set_mfa);
    routes.get("/o/{slug}/admin/delete", show_delete).post("/o/{slug}/admin/delete", delete);
}

async fn saved(owner: &OrgOwner, text: &str) -> Result<Response> {
    owner.done(text, &(paths::organization(&owner.org.slug) + "/admin")).await
}

#[derive(Deserialize)]
struct Name {
    name: String,
}

#[derive(Template, WebTemplate)]
#[template(path = "administration/general.html")]
struct GeneralPage {
    page: OrgPage,
    name: String,
    errors: Errors,
}

async fn show(owner: OrgOwner) -> Result<GeneralPage> {
    Ok(GeneralPage {
        page: owner.page().await?,
        name: owner.org.name.clone(),
        errors: Errors::default(),
    })
}

async fn rename(owner: OrgOwner, Form(Name { name }): Form<Name>) -> Result<Response> {
    match owner.accounts.rename_organization(&owner.caller, owner.org.id, &name).await {
        Ok(()) => saved(&owner, "The name is saved.").await,
        Err(error) => {
            Ok(rejected(GeneralPage { errors: error.try_into()?, page: owner.page().await?, name }))
        }
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "administration/mfa.html")]
struct MfaPage {
    page: OrgPage,
    owner_has_factor: bool,
    without_factor: Vec<Member>,
}

async fn show_mfa(Fresh(owner): Fresh<OrgOwner>) -> Result<MfaPage> {
    let mut without_factor = memberships::list(&mut owner.tx().await?).await?;
    without_factor.retain(|member| !member.has_second_factor);
    let owner_has_factor = owner.user().has_second_factor();
    Ok(MfaPage { page: owner.page().await?, owner_has_factor, without_factor })
}

#[derive(Deserialize)]
struct Mfa {
    required: bool,
}

async fn set_mfa(
    Fresh(owner): Fresh<OrgOwner>,
    Form(Mfa { required }): Form<Mfa>,
) -> Result<Response> {
    owner.accounts.set_requires_mfa(&owner.caller, owner.org.id, required).await?;
    let state = if required { "required" } else { "optional" };
    saved(&owner, &format!("A second factor is now {state}.")).await
}

#[derive(Template, WebTemplate)]
#[template(path = "administration/delete.html")]
struct DeletePage {
    page: OrgPage,
    name: String,
    errors: Errors,
}

async fn show_delete(Fresh(owner): Fresh<OrgOwner>) -> Result<DeletePage> {
    Ok(DeletePage { page: owner.page().await?, name: String::new(), errors: Errors::default() })
}

async fn delete(
    Fresh(owner): Fresh<OrgOwner>,
    Form(Name { name }): Form<Name>,
) -> Result<Response> {
    match cancel_and_delete(&owner, &name).await {
        Ok(()) => owner.done(format!("{} is deleted.", owner.org.name), paths::ORGANIZATIONS).await,
        Err(error) => {
            Ok(rejected(DeletePage { errors: error.try_into()?, page: owner.page().await?, name }))
        }
    }
}

async fn cancel_and_delete(owner: &OrgOwner, typed: &str) -> accounts::Result<()> {
    accounts::Accounts::confirm_deletion(&owner.org, typed)?;
    let _turn = match &owner.billing {
        Some(billing) => Some(billing.close(owner.org.id).await.map_err(not_cancelled)?),
        None => None,
    };
    owner.accounts.delete_organization(&owner.caller, owner.org.id).await
}

fn not_cancelled(error: billing::Error) -> accounts::Error {
    tracing::error!(%error, "could not cancel a subscription");
    accounts::Error::refused(
        "Nothing is deleted, because Stripe has not confirmed that the subscription is cancelled. \
         Try again in a few minutes.",
    )
}
