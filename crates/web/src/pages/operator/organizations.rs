//! Every organization, who is in it, and suspending it. Nothing here reads its code or reviews.

use askama::Template;
use askama_web::WebTemplate;
use axum::response::Response;
use billing::Standing;
use domain::OrgId;
use serde::Deserialize;
use store::directory::{self, ListedOrganization};
use store::memberships::{self, Member};
use store::organizations::{self, Organization};
use store::paging::Cursor;

use crate::access::Operator;
use crate::forms::{Errors, Form, Path, Query, rejected};
use crate::page::Page;
use crate::pages::BillingWords;
use crate::pages::paging::{Paged, Search};
use crate::routes::Routes;
use crate::{Result, WebError};

pub fn routes(routes: &mut Routes) {
    routes.get("/operator/organizations", list);
    routes.get("/operator/organizations/{id}", show).post("/operator/organizations/{id}", suspend);
    routes.post("/operator/organizations/{id}/restore", restore);
}

#[derive(Template, WebTemplate)]
#[template(path = "operator/organizations.html")]
struct ListPage {
    page: Page,
    search: String,
    list: Paged<ListedOrganization>,
}

async fn list(
    operator: Operator,
    Query(query): Query<Search>,
    Query(cursor): Query<Cursor<OrgId>>,
) -> Result<ListPage> {
    let found =
        directory::organizations(&mut operator.db.global().await?, query.search.trim(), cursor)
            .await?;
    Ok(ListPage {
        page: operator.page().await?,
        list: Paged::new(found, &query)?,
        search: query.search,
    })
}

#[derive(Template, WebTemplate)]
#[template(path = "operator/organization.html")]
struct OrganizationPage {
    page: Page,
    org: Organization,
    members: Vec<Member>,
    suspended_for: Option<String>,
    /// `None` where billing is off.
    billing: Option<BillingWords>,
    is_waived: bool,
    reason: String,
    errors: Errors,
}

impl OrganizationPage {
    async fn new(operator: &Operator, id: OrgId, reason: String, errors: Errors) -> Result<Self> {
        let page = operator.page().await?;
        let mut tx = operator.db.tenant(id).await?;
        let standing = match &operator.billing {
            Some(billing) => Some(billing.standing(&mut tx).await?),
            None => None,
        };
        Ok(Self {
            billing: standing.map(|standing| BillingWords::of(standing, &page)),
            is_waived: standing == Some(Standing::Waived),
            org: organizations::find(&mut tx).await?.ok_or(WebError::NotFound)?,
            members: memberships::list(&mut tx).await?,
            suspended_for: organizations::suspension_reason(&mut tx).await?,
            page,
            reason,
            errors,
        })
    }
}

async fn show(operator: Operator, Path(id): Path<OrgId>) -> Result<OrganizationPage> {
    OrganizationPage::new(&operator, id, String::new(), Errors::default()).await
}

#[derive(Deserialize)]
struct Reason {
    reason: String,
}

async fn suspend(
    operator: Operator,
    Path(id): Path<OrgId>,
    Form(Reason { reason }): Form<Reason>,
) -> Result<Response> {
    match operator.accounts.set_organization_suspended(&operator.caller, id, Some(&reason)).await {
        Ok(()) => done(&operator, id, "suspended").await,
        Err(error) => {
            Ok(rejected(OrganizationPage::new(&operator, id, reason, error.try_into()?).await?))
        }
    }
}

async fn restore(operator: Operator, Path(id): Path<OrgId>) -> Result<Response> {
    operator.accounts.set_organization_suspended(&operator.caller, id, None).await?;
    done(&operator, id, "restored").await
}

async fn done(operator: &Operator, id: OrgId, state: &str) -> Result<Response> {
    let text = format!("The organization is {state}. Its owners are told by mail.");
    operator.done(text, &format!("/operator/organizations/{id}")).await
}
