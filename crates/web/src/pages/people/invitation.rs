//! Accepting an invitation: from its mailed link, or from the list of one's organizations.

use accounts::links::INVITATION;
use askama::Template;
use askama_web::WebTemplate;
use axum::response::Response;
use domain::OrgId;
use secrecy::SecretString;
use serde::Deserialize;
use store::invitations::Invitation;
use store::users::User;

use crate::access::{SignedIn, Visitor};
use crate::forms::{Errors, Form, Path, Query, rejected};
use crate::page::Page;
use crate::pages::steps::Token;
use crate::paths::{self, ReturnTo};
use crate::routes::Routes;
use crate::{Result, WebError};

pub fn routes(routes: &mut Routes) {
    routes.get(INVITATION, show).post(INVITATION, accept_link);
    routes.post("/organizations/invitations/{org}", accept_listed);
}

#[derive(Template, WebTemplate)]
#[template(path = "people/invitation.html")]
struct InvitationPage {
    page: Page,
    invitation: Invitation,
    has_account: bool,
    name: String,
    errors: Errors,
}

/// The list shows the invitation too, so its token need not travel through the sign-in.
fn sign_in_link() -> String {
    ReturnTo::from(paths::ORGANIZATIONS.to_owned()).via(paths::SIGN_IN)
}

async fn show(visitor: Visitor, Query(Token { token }): Query<Token>) -> Result<InvitationPage> {
    let (invitation, has_account) = visitor.accounts.read_invitation(&token).await?;
    let (name, errors) = Default::default();
    Ok(InvitationPage { page: visitor.page().await?, invitation, has_account, name, errors })
}

/// Empty from someone who is signed in.
#[derive(Default, Deserialize)]
#[serde(default)]
struct NewAccount {
    name: String,
    password: SecretString,
}

async fn accept_link(
    visitor: Visitor,
    Query(Token { token }): Query<Token>,
    Form(NewAccount { name, password }): Form<NewAccount>,
) -> Result<Response> {
    let accounts = &visitor.accounts;
    let (invitation, has_account) = accounts.read_invitation(&token).await?;
    if let Some(caller) = &visitor.caller {
        return accept(&visitor, &caller.user, &invitation).await;
    }
    if has_account {
        return Err(WebError::Detour(sign_in_link()));
    }
    match accounts.sign_up_and_accept(&invitation, &name, password, visitor.ip).await {
        Ok(user) => {
            let progress = accounts.first_factor_passed(&user, "password", visitor.ip).await?;
            visitor.advance(progress, &paths::organization(&invitation.org_slug).into()).await
        }
        Err(error) => {
            let (errors, page) = (error.try_into()?, visitor.page().await?);
            Ok(rejected(InvitationPage { page, invitation, has_account, name, errors }))
        }
    }
}

async fn accept_listed(me: SignedIn, Path(org): Path<OrgId>) -> Result<Response> {
    let invitations = me.accounts.invitations_to(me.user()).await?;
    let invitation = invitations.iter().find(|invitation| invitation.org_id == org);
    accept(&me, me.user(), invitation.ok_or(WebError::DeadLink)?).await
}

async fn accept(visitor: &Visitor, user: &User, invitation: &Invitation) -> Result<Response> {
    visitor.accounts.accept(invitation, user, visitor.ip).await?;
    let text = format!("You have joined {}.", invitation.org_name);
    visitor.done(text, &paths::organization(&invitation.org_slug)).await
}
