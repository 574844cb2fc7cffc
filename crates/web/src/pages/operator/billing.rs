//! Whether Stripe is set up, and what an operator can grant an organization.

use askama::Template;
use askama_web::WebTemplate;
use axum::response::Response;
use billing::Check;
use domain::OrgId;
use serde::Deserialize;

use crate::Result;
use crate::access::Operator;
use crate::forms::{Form, Path};
use crate::page::Page;
use crate::routes::Routes;

pub fn routes(routes: &mut Routes) {
    routes.get("/operator/billing", show);
    routes.post("/operator/organizations/{id}/trial", extend_trial);
    routes.post("/operator/organizations/{id}/waiver", set_waived);
}

#[derive(Template, WebTemplate)]
#[template(path = "operator/billing.html")]
struct BillingPage {
    page: Page,
    /// None while billing is off.
    checks: Vec<Check>,
    webhook_url: String,
}

async fn show(operator: Operator) -> Result<BillingPage> {
    let checks = match &operator.billing {
        Some(billing) => billing.stripe.check().await,
        None => Vec::new(),
    };
    let webhook_url =
        operator.config.public_url.origin().ascii_serialization() + billing::webhook::PATH;
    Ok(BillingPage { page: operator.page().await?, checks, webhook_url })
}

#[derive(Deserialize)]
struct Extension {
    days: String,
}

async fn extend_trial(
    operator: Operator,
    Path(id): Path<OrgId>,
    Form(Extension { days }): Form<Extension>,
) -> Result<Response> {
    let end = operator.billing()?.extend_trial(id, &days, &operator.actor()).await?;
    done(&operator, id, &format!("The trial now ends on {}.", billing::day(end))).await
}

#[derive(Deserialize)]
struct Waiver {
    waived: bool,
}

async fn set_waived(
    operator: Operator,
    Path(id): Path<OrgId>,
    Form(Waiver { waived }): Form<Waiver>,
) -> Result<Response> {
    operator.billing()?.set_waived(id, waived, &operator.actor()).await?;
    done(&operator, id, if waived { "Billing is waived." } else { "Billing applies again." }).await
}

async fn done(operator: &Operator, id: OrgId, text: &str) -> Result<Response> {
    operator.done(text, &format!("/operator/organizations/{id}")).await
}
