//! Leaving an organization. It is not one of the organization's own pages, because a suspension or
//! a required second factor closes those.

use askama::Template;
use askama_web::WebTemplate;
use axum::response::Response;
use domain::Role;
use store::memberships::{self, Membership};
use store::organizations::Organization;

use crate::access::{OrgPath, SignedIn};
use crate::forms::Path;
use crate::page::Page;
use crate::routes::Routes;
use crate::{Result, paths};

pub fn routes(routes: &mut Routes) {
    routes.get("/organizations/leave/{slug}", show).post("/organizations/leave/{slug}", leave);
}

#[derive(Template, WebTemplate)]
#[template(path = "people/leave.html")]
struct LeavePage {
    page: Page,
    org: Organization,
    is_last_owner: bool,
}

async fn show(me: SignedIn, Path(path): Path<OrgPath>) -> Result<LeavePage> {
    let Membership { org, role } = me.membership(&path).await?;
    let owners = memberships::count_owners(&mut me.db.tenant(org.id).await?).await?;
    Ok(LeavePage { page: me.page().await?, org, is_last_owner: role == Role::Owner && owners == 1 })
}

async fn leave(me: SignedIn, Path(path): Path<OrgPath>) -> Result<Response> {
    let org = me.membership(&path).await?.org;
    me.accounts.leave(&me.caller, org.id).await?;
    me.done(format!("You have left {}.", org.name), paths::ORGANIZATIONS).await
}
