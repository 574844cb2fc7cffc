//! The operator's pages. The first has the settings for the whole service.

mod billing;
mod organizations;
mod queue;
mod users;

use askama::Template;
use askama_web::WebTemplate;
use axum::response::Response;
use serde::Deserialize;

use crate::access::Operator;
use crate::forms::Form;
use crate::page::Page;
use crate::routes::Routes;
use crate::{Result, paths};

pub fn routes(routes: &mut Routes) {
    routes.get(paths::OPERATOR, show).post(paths::OPERATOR, save);
    billing::routes(routes);
    organizations::routes(routes);
    queue::routes(routes);
    users::routes(routes);
}

#[derive(Template, WebTemplate)]
#[template(path = "operator/general.html")]
struct GeneralPage {
    page: Page,
    sign_ups_open: bool,
    has_app: bool,
}

async fn show(operator: Operator) -> Result<GeneralPage> {
    let sign_ups_open = operator.accounts.sign_ups_open().await?;
    let has_app = operator.connector.app().await?.is_some();
    Ok(GeneralPage { page: operator.page().await?, sign_ups_open, has_app })
}

#[derive(Deserialize)]
struct General {
    #[serde(default)]
    sign_ups_open: bool,
}

async fn save(operator: Operator, Form(input): Form<General>) -> Result<Response> {
    operator.accounts.set_sign_ups_open(&operator.caller, input.sign_ups_open).await?;
    let state = if input.sign_ups_open { "open" } else { "closed" };
    operator.done(format!("Sign-ups are {state}."), paths::OPERATOR).await
}
