//! A user's organizations, and founding one.

use askama::Template;
use askama_web::WebTemplate;
use axum::response::Response;
use serde::Deserialize;
use store::invitations::Invitation;
use store::memberships::{self, Membership};
use store::users::User;

use crate::access::SignedIn;
use crate::forms::{Errors, Form, rejected};
use crate::page::Page;
use crate::routes::Routes;
use crate::{Result, paths};

pub fn routes(routes: &mut Routes) {
    routes.get(paths::ORGANIZATIONS, list);
    routes.get(paths::NEW_ORGANIZATION, new).post(paths::NEW_ORGANIZATION, create);
}

#[derive(Template, WebTemplate)]
#[template(path = "organization/list.html")]
struct ListPage {
    page: Page,
    user: User,
    memberships: Vec<Membership>,
    invitations: Vec<Invitation>,
}

async fn list(me: SignedIn) -> Result<ListPage> {
    let memberships = memberships::of_user(&me.db, me.user().id).await?;
    let invitations = me.accounts.invitations_to(me.user()).await?;
    Ok(ListPage { page: me.page().await?, user: me.user().clone(), memberships, invitations })
}

#[derive(Default, Deserialize)]
struct NewOrganization {
    name: String,
    slug: String,
}

#[derive(Template, WebTemplate)]
#[template(path = "organization/new.html")]
struct NewPage {
    page: Page,
    input: NewOrganization,
    errors: Errors,
}

async fn new(me: SignedIn) -> Result<NewPage> {
    Ok(NewPage { page: me.page().await?, input: Default::default(), errors: Errors::default() })
}

async fn create(me: SignedIn, Form(input): Form<NewOrganization>) -> Result<Response> {
    match me.accounts.create_organization(me.user(), &input.name, &input.slug, me.ip).await {
        Ok(org) => {
            me.done(format!("{} is ready.", org.name), &paths::organization(&org.slug)).await
        }
        Err(error) => {
            Ok(rejected(NewPage { errors: error.try_into()?, page: me.page().await?, input }))
        }
    }
}
