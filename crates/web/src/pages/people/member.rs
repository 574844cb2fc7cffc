//! One member's role, and removing them.

use askama::Template;
use askama_web::WebTemplate;
use axum::response::Response;
use domain::{Role, UserId};
use serde::Deserialize;
use store::memberships::{self, Member};

use super::people;
use crate::access::{Fresh, OrgOwner};
use crate::forms::{Errors, Form, Path, rejected};
use crate::page::OrgPage;
use crate::routes::Routes;
use crate::{Result, WebError};

pub fn routes(routes: &mut Routes) {
    routes.get("/o/{slug}/people/{id}", show).post("/o/{slug}/people/{id}", change_role);
    routes.post("/o/{slug}/people/{id}/remove", remove);
}

#[derive(Deserialize)]
struct MemberPath {
    id: UserId,
}

impl MemberPath {
    async fn find(&self, owner: &OrgOwner) -> Result<Member> {
        memberships::find(&mut owner.tx().await?, self.id).await?.ok_or(WebError::NotFound)
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "people/member.html")]
struct MemberPage {
    page: OrgPage,
    member: Member,
    is_me: bool,
    errors: Errors,
}

impl MemberPage {
    async fn new(owner: &OrgOwner, member: Member, errors: Errors) -> Result<Self> {
        Ok(Self { page: owner.page().await?, is_me: member.id == owner.user().id, member, errors })
    }
}

async fn show(Fresh(owner): Fresh<OrgOwner>, Path(path): Path<MemberPath>) -> Result<MemberPage> {
    MemberPage::new(&owner, path.find(&owner).await?, Errors::default()).await
}

#[derive(Deserialize)]
struct NewRole {
    role: Role,
}

async fn change_role(
    Fresh(owner): Fresh<OrgOwner>,
    Path(path): Path<MemberPath>,
    Form(NewRole { role }): Form<NewRole>,
) -> Result<Response> {
    let member = path.find(&owner).await?;
    match owner.accounts.change_role(&owner.caller, owner.org.id, member.id, role).await {
        Ok(()) => {
            owner.done(format!("{} now has the {role} role.", member.name), &people(&owner)).await
        }
        Err(error) => Ok(rejected(MemberPage::new(&owner, member, error.try_into()?).await?)),
    }
}

async fn remove(Fresh(owner): Fresh<OrgOwner>, Path(path): Path<MemberPath>) -> Result<Response> {
    let member = path.find(&owner).await?;
    owner.accounts.remove_member(&owner.caller, owner.org.id, member.id).await?;
    owner.done(format!("{} is no longer a member.", member.name), &people(&owner)).await
}
