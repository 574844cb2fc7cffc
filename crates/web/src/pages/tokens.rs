//! An organization's tokens for the JSON API.

use std::collections::HashMap;

use askama::Template;
use askama_web::WebTemplate;
use axum::response::{IntoResponse, Response};
use chrono::TimeDelta;
use domain::TokenId;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use store::api_tokens::{self, ApiToken, Scope};
use strum::VariantArray;
use url::Url;

use crate::access::{Fresh, OrgAdmin};
use crate::forms::{Errors, Form, Path, rejected};
use crate::page::OrgPage;
use crate::routes::Routes;
use crate::{Result, api, paths};

/// As the form sends them. A number is days.
const LIFETIMES: [(&str, &str); 5] = [
    ("7", "In 7 days"),
    ("30", "In 30 days"),
    ("90", "In 90 days"),
    ("365", "In a year"),
    ("never", "Never"),
];

pub fn routes(routes: &mut Routes) {
    routes.get("/o/{slug}/tokens", list);
    routes.get("/o/{slug}/tokens/new", new).post("/o/{slug}/tokens/new", create);
    routes.post("/o/{slug}/tokens/{id}/revoke", revoke);
}

#[derive(Template, WebTemplate)]
#[template(path = "tokens/list.html")]
struct ListPage {
    page: OrgPage,
    tokens: Vec<ApiToken>,
    description: Url,
}

async fn list(admin: OrgAdmin) -> Result<ListPage> {
    let tokens = api_tokens::list(&mut admin.tx().await?).await?;
    let description = admin.accounts.url(api::DESCRIPTION);
    Ok(ListPage { page: admin.page().await?, tokens, description })
}

#[derive(Deserialize)]
struct Input {
    name: String,
    expires: String,
    /// The boxes that are ticked, by their scope's name.
    #[serde(flatten)]
    ticked: HashMap<String, String>,
}

impl Input {
    fn has(&self, scope: &Scope) -> bool {
        self.ticked.contains_key(&scope.to_string())
    }

    fn lifetime(&self) -> accounts::Result<Option<TimeDelta>> {
        if LIFETIMES.iter().all(|(value, _)| *value != self.expires) {
            return Err(accounts::Error::invalid("expires", "Choose one from the list."));
        }
        Ok(self.expires.parse().ok().map(TimeDelta::days))
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "tokens/new.html")]
struct NewPage {
    page: OrgPage,
    input: Input,
    errors: Errors,
}

fn meaning(scope: &Scope) -> &'static str {
    match scope {
        Scope::ReadReviews => "Read reviews, findings with their quoted code, and feedback.",
        Scope::StartReviews => "Start reviews, which are paid for with your model key.",
        Scope::GiveFeedback => "Give feedback on findings. It dismisses nothing.",
        Scope::ReadUsage => "Read tokens and costs.",
    }
}

async fn new(Fresh(admin): Fresh<OrgAdmin>) -> Result<NewPage> {
    let ticked = [(Scope::ReadReviews.to_string(), String::new())].into();
    let input = Input { name: String::new(), expires: "90".into(), ticked };
    Ok(NewPage { page: admin.page().await?, input, errors: Errors::default() })
}

#[derive(Template, WebTemplate)]
#[template(path = "tokens/made.html")]
struct MadePage {
    page: OrgPage,
    token: SecretString,
    api: Url,
}

async fn create(Fresh(admin): Fresh<OrgAdmin>, Form(input): Form<Input>) -> Result<Response> {
    let (made, page) = (make(&admin, &input).await, admin.page().await?);
    Ok(match made {
        Ok(token) => MadePage { page, token, api: admin.accounts.url(api::ROOT) }.into_response(),
        Err(error) => rejected(NewPage { page, input, errors: error.try_into()? }),
    })
}

async fn make(admin: &OrgAdmin, input: &Input) -> accounts::Result<SecretString> {
    let scopes: Vec<_> = Scope::VARIANTS.iter().copied().filter(|scope| input.has(scope)).collect();
    let (caller, org) = (&admin.caller, admin.org.id);
    admin.accounts.create_api_token(caller, org, &input.name, &scopes, input.lifetime()?).await
}

#[derive(Deserialize)]
struct TokenPath {
    id: TokenId,
}

/// With no step-up, since a token that has leaked should not wait for one.
async fn revoke(admin: OrgAdmin, Path(TokenPath { id }): Path<TokenPath>) -> Result<Response> {
    let name = admin.accounts.revoke_api_token(&admin.caller, admin.org.id, id).await?;
    let here = paths::organization(&admin.org.slug) + "/tokens";
    admin.done(format!("“{name}” is revoked, and no longer works."), &here).await
}
