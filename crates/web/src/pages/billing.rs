//! An organization's trial and subscription. Owners act, and everyone else reads.

use askama::Template;
use askama_web::WebTemplate;
use axum::response::{IntoResponse, Redirect, Response};
use billing::{Billing, Price, Standing, day};
use chrono::{DateTime, TimeDelta, Utc};
use domain::Request;
use store::audit::{self, Action};
use store::billing::{customer, skipped_pulls};
use store::{organizations, rate_limits, requests};

use crate::access::{OrgMember, OrgOwner};
use crate::page::{OrgPage, Page, count};
use crate::routes::Routes;
use crate::{Result, WebError, paths};

const VISITS_AN_HOUR: usize = 60;

pub fn routes(routes: &mut Routes) {
    routes.get("/o/{slug}/billing", show).get("/o/{slug}/billing/return", come_back);
    routes.post("/o/{slug}/billing/subscribe", subscribe).post("/o/{slug}/billing/portal", manage);
    routes.post("/o/{slug}/billing/rerun", rerun);
}

#[derive(Template, WebTemplate)]
#[template(path = "organization/billing.html")]
struct BillingPage {
    page: OrgPage,
    standing: Standing,
    words: Words,
    price: Option<Price>,
    can_subscribe: bool,
    has_portal: bool,
    skipped: usize,
}

async fn show(member: OrgMember) -> Result<BillingPage> {
    let billing = member.billing()?;
    let (page, price) = (member.page().await?, billing.price().await);
    let mut tx = member.tx().await?;
    let account = billing.account(&mut tx).await?;
    let standing = Standing::of(&account, page.now);
    let status = account.subscription.map(|subscription| subscription.status);
    Ok(BillingPage {
        can_subscribe: !account.is_waived && status.is_none_or(|status| status.is_final()),
        has_portal: status.is_some() && customer(&mut tx).await?.is_some(),
        skipped: skipped_pulls(&mut tx).await?.len(),
        words: Words::of(standing, &page),
        page,
        standing,
        price,
    })
}

async fn subscribe(owner: OrgOwner) -> Result<Redirect> {
    Ok(Redirect::to(&admit(&owner).await?.subscribe(&owner.org, &owner.actor()).await?))
}

async fn manage(owner: OrgOwner) -> Result<Redirect> {
    Ok(Redirect::to(&admit(&owner).await?.portal(&owner.org, &owner.actor()).await?))
}

/// Where Stripe sends people back. Coming here proves nothing: it only has us ask Stripe.
async fn come_back(owner: OrgOwner) -> Result<Response> {
    if let Err(error) = admit(&owner).await?.sync(owner.org.id).await {
        tracing::warn!(%error, "could not sync on a return from Stripe");
        owner
            .warn("Stripe is not answering. What you changed there will show here once it does.")
            .await?;
    }
    Ok(Redirect::to(&paths::billing(&owner.org.slug)).into_response())
}

/// Every organization draws on one allowance of calls to Stripe.
async fn admit(owner: &OrgOwner) -> Result<&Billing> {
    let (billing, counter) = (owner.billing()?, format!("visit to Stripe by {}", owner.org.id));
    let (mut tx, now) = (owner.db.global().await?, owner.clock.now());
    rate_limits::admit(&mut tx, &counter, VISITS_AN_HOUR, TimeDelta::hours(1), now).await?;
    tx.commit().await?;
    Ok(billing)
}

async fn rerun(owner: OrgOwner) -> Result<Response> {
    let mut tx = owner.tx().await?;
    if let Some(lack) = owner.billing()?.standing(&mut tx).await?.lack() {
        return Err(WebError::Refused(format!("{lack} They would be skipped again.")));
    }
    // Under the row's lock, a second click sees the first one's requests.
    organizations::lock(&mut tx).await?;
    let skipped = skipped_pulls(&mut tx).await?;
    for &(repository, number) in &skipped {
        requests::send(&mut tx, repository, number, &Request::Rerun { by: None }).await?;
    }
    let pulls = count(skipped.len(), "skipped pull request");
    if !skipped.is_empty() {
        audit::record(&mut tx, &owner.actor(), Action::RerunSkipped.on(&pulls)).await?;
    }
    tx.commit().await?;
    owner.done(format!("Queued {pulls}."), &paths::reviews(&owner.org.slug)).await
}

/// A standing, for people.
pub struct Words {
    pub badge: &'static str,
    pub tone: &'static str,
    pub text: String,
}

impl Words {
    pub fn of(standing: Standing, page: &Page) -> Self {
        let left = |end: DateTime<Utc>| {
            count(((end - page.now).as_seconds_f64() / 86_400.0).ceil(), "day")
        };
        let stopped =
            || format!("{} Pull requests are not reviewed.", standing.lack().unwrap_or_default());
        let (badge, tone, text) = match standing {
            Standing::Waived => {
                ("Waived", "success", "The service's operator has waived billing.".to_owned())
            }
            Standing::Trial { ends_at } => (
                "Trial",
                "info",
                format!("The trial has {} left, and ends on {}.", left(ends_at), day(ends_at)),
            ),
            Standing::Active { next_payment } => {
                let next = next_payment.map(|at| format!(" The next payment is on {}.", day(at)));
                (
                    "Active",
                    "success",
                    format!("The subscription is active.{}", next.unwrap_or_default()),
                )
            }
            Standing::Ending { at } => (
                "Ending",
                "warning",
                format!("The subscription will end on {}. Reviews go on until then.", day(at)),
            ),
            Standing::PaymentFailed { grace_ends_at: end } => (
                "Payment failed",
                "warning",
                format!(
                    "A payment has failed. Unless it is made, reviews stop in {}, on {}.",
                    left(end),
                    day(end)
                ),
            ),
            Standing::Unpaid => ("Unpaid", "danger", stopped()),
            Standing::TrialEnded | Standing::Ended => ("Ended", "danger", stopped()),
        };
        Self { badge, tone, text }
    }

    /// What the organization's other pages say at the top.
    pub fn banner(page: &OrgPage) -> Option<Self> {
        let standing = page.standing.filter(|_| !page.is_under(&page.link("/billing")))?;
        let is_settled = matches!(standing, Standing::Waived | Standing::Active { .. });
        (!is_settled).then(|| Self::of(standing, page))
    }
}
