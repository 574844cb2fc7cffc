//! The front page for strangers. Someone who is signed in goes on to their work.

use askama::Template;
use askama_web::WebTemplate;
use axum::response::{IntoResponse, Redirect, Response};
use billing::{Billing, Price};
use store::memberships;
use url::Url;

use crate::access::Visitor;
use crate::page::Page;
use crate::routes::Routes;
use crate::{Result, paths};

pub fn routes(routes: &mut Routes) {
    routes.get(paths::HOME, home);
}

#[derive(Template, WebTemplate)]
#[template(path = "front.html")]
struct FrontPage {
    page: Page,
    sign_ups_open: bool,
    /// `None` where billing is off.
    offer: Option<Offer>,
}

struct Offer {
    price: Option<Price>,
    terms: Url,
    privacy: Url,
}

impl Offer {
    async fn of(billing: &Billing) -> Self {
        let config = &billing.stripe.config;
        let (terms, privacy) = (config.terms_url.clone(), config.privacy_url.clone());
        Self { price: billing.price().await, terms, privacy }
    }
}

async fn home(visitor: Visitor) -> Result<Response> {
    let Some(caller) = &visitor.caller else {
        let sign_ups_open = visitor.accounts.sign_ups_open().await?;
        let offer = match &visitor.billing {
            Some(billing) => Some(Offer::of(billing).await),
            None => None,
        };
        return Ok(FrontPage { page: visitor.page().await?, sign_ups_open, offer }.into_response());
    };
    let target = match &memberships::of_user(&visitor.db, caller.user.id).await?[..] {
        [only] if !only.org.is_suspended => paths::organization(&only.org.slug),
        _ => paths::ORGANIZATIONS.to_owned(),
    };
    Ok(Redirect::to(&target).into_response())
}
