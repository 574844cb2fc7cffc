//! An organization's members, and the invitations that its owners send.

mod invitation;
mod leave;
mod member;

use askama::Template;
use askama_web::WebTemplate;
use axum::response::Response;
use domain::{Role, UserId};
use serde::{Deserialize, Serialize};
use store::invitations::{self, Sent};
use store::memberships::{self, Member};

use super::steps::Address;
use crate::access::{OrgMember, OrgOwner};
use crate::forms::{Errors, Form, Query, rejected};
use crate::page::OrgPage;
use crate::paths::{self, ReturnTo};
use crate::routes::Routes;
use crate::{Result, WebError};

const ROLES: [(Role, &str); 3] =
    [(Role::Member, "Member"), (Role::Admin, "Admin"), (Role::Owner, "Owner")];
const ROLES_EXPLAINED: &str = "Members read reviews and run them again. Admins also manage keys, \
    repositories and settings. Owners also manage people, and can delete the organization.";

pub fn routes(routes: &mut Routes) {
    routes.get("/o/{slug}/people", list);
    routes.get("/o/{slug}/people/invite", new).post("/o/{slug}/people/invite", invite);
    routes.post("/o/{slug}/people/revoke", revoke);
    invitation::routes(routes);
    leave::routes(routes);
    member::routes(routes);
}

fn people(of: &OrgMember) -> String {
    paths::organization(&of.org.slug) + "/people"
}

#[derive(Template, WebTemplate)]
#[template(path = "people/list.html")]
struct ListPage {
    page: OrgPage,
    me: UserId,
    members: Vec<Member>,
    invitations: Vec<Sent>,
}

async fn list(me: OrgMember) -> Result<ListPage> {
    let page = me.page().await?;
    let mut tx = me.tx().await?;
    let members = memberships::list(&mut tx).await?;
    let invitations =
        if me.role == Role::Owner { invitations::list(&mut tx).await? } else { Vec::new() };
    Ok(ListPage { page, me: me.user().id, members, invitations })
}

#[derive(Serialize, Deserialize)]
#[serde(default)]
struct Invite {
    email: String,
    role: Role,
}

impl Default for Invite {
    fn default() -> Self {
        Self { email: String::new(), role: Role::Member }
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "people/invite.html")]
struct InvitePage {
    page: OrgPage,
    input: Invite,
    errors: Errors,
}

async fn new(owner: OrgOwner, Query(input): Query<Invite>) -> Result<InvitePage> {
    Ok(InvitePage { page: owner.page().await?, input, errors: Errors::default() })
}

/// Also sends an invitation again.
async fn invite(owner: OrgOwner, Form(input): Form<Invite>) -> Result<Response> {
    // An admin can replace keys, so a stolen session could otherwise invite its way past a step-up.
    if input.role >= Role::Admin && !owner.accounts.is_fresh(&owner.caller) {
        owner
            .warn(format!(
                "Nothing is sent yet. To invite an {}, first confirm that it is you.",
                input.role
            ))
            .await?;
        let typed = serde_urlencoded::to_string(&input).map_err(anyhow::Error::from)?;
        let form = ReturnTo::from(format!("{}/invite?{typed}", people(&owner)));
        return Err(WebError::Detour(form.via(paths::STEP_UP)));
    }
    match owner.accounts.invite(&owner.caller, owner.org.id, &input.email, input.role).await {
        Ok(email) => {
            let text = format!("An invitation is on its way to {}.", email.as_str());
            owner.done(text, &people(&owner)).await
        }
        Err(error) => {
            Ok(rejected(InvitePage { errors: error.try_into()?, page: owner.page().await?, input }))
        }
    }
}

async fn revoke(owner: OrgOwner, Form(Address { email }): Form<Address>) -> Result<Response> {
    owner.accounts.revoke_invitation(&owner.caller, owner.org.id, &email).await?;
    owner.done(format!("The invitation to {email} is revoked."), &people(&owner)).await
}
