//! The operator's set-up of the one App that every organization installs.

use askama::Template;
use askama_web::WebTemplate;
use axum::response::{IntoResponse, Response};
use chrono::TimeDelta;
use github::Manifest;
use integrations::ExistingApp;
use serde::Deserialize;
use store::github_app::GithubApp;
use url::{Host, Url};

use super::trip::{Return, not_begun_here};
use crate::access::{Fresh, Operator};
use crate::forms::{Errors, Form, Query, rejected};
use crate::page::Page;
use crate::routes::Routes;
use crate::{Console, Result, paths};

const CREATING: &str = "github-manifest";
/// As long as GitHub's code lasts.
const LIFETIME: TimeDelta = TimeDelta::hours(1);
const MAX_NAME: usize = 34;

pub fn routes(routes: &mut Routes) {
    routes.get(paths::GITHUB_APP, show);
    routes.get(paths::NEW_GITHUB_APP, show_new).post(paths::NEW_GITHUB_APP, send_manifest);
    routes.get(paths::GITHUB_APP_CREATED, save_new);
    routes
        .get(paths::EXISTING_GITHUB_APP, show_existing)
        .post(paths::EXISTING_GITHUB_APP, save_existing);
}

/// The addresses that an App's settings must name.
struct Addresses {
    callback: Url,
    setup: Url,
    /// `None` where GitHub cannot reach us.
    webhook: Option<Url>,
}

impl Addresses {
    fn of(console: &Console) -> Self {
        let is_loopback = match console.config.public_url.host() {
            Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => true,
        };
        let url = |path| console.accounts.url(path);
        let webhook = (!is_loopback).then(|| url(github::webhook::PATH));
        Self { callback: url(paths::GITHUB_CALLBACK), setup: url(paths::GITHUB_SETUP), webhook }
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "operator/github.html")]
struct AppPage {
    page: Page,
    /// With its page on GitHub.
    app: Option<(GithubApp, Url)>,
    addresses: Addresses,
}

async fn show(operator: Operator) -> Result<AppPage> {
    let app = operator.connector.app().await?.map(|app| {
        let page = operator.connector.github.app_page(&app.slug);
        (app, page)
    });
    Ok(AppPage { page: operator.page().await?, app, addresses: Addresses::of(&operator) })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NewApp {
    name: String,
    organization: String,
    write_contents: bool,
    write_issues: bool,
}

#[derive(Template, WebTemplate)]
#[template(path = "operator/github_new.html")]
struct NewPage {
    page: Page,
    input: NewApp,
    errors: Errors,
    addresses: Addresses,
    replaces: bool,
}

impl NewPage {
    async fn new(operator: &Operator, input: NewApp, errors: Errors) -> Result<Self> {
        let (addresses, replaces) =
            (Addresses::of(operator), operator.connector.app().await?.is_some());
        Ok(Self { page: operator.page().await?, input, errors, addresses, replaces })
    }
}

async fn show_new(Fresh(operator): Fresh<Operator>) -> Result<NewPage> {
    NewPage::new(&operator, NewApp::default(), Errors::default()).await
}

/// GitHub takes a manifest only as a form that the browser posts.
#[derive(Template, WebTemplate)]
#[template(path = "operator/github_manifest.html")]
struct ManifestPage {
    page: Page,
    action: Url,
    manifest: String,
}

async fn send_manifest(
    Fresh(operator): Fresh<Operator>,
    Form(input): Form<NewApp>,
) -> Result<Response> {
    if let Some(errors) = input.errors() {
        return Ok(rejected(NewPage::new(&operator, input, errors).await?));
    }
    let Addresses { callback, setup, webhook } = Addresses::of(&operator);
    let manifest = Manifest {
        name: input.name.trim().to_owned(),
        homepage: operator.config.public_url.clone(),
        created_url: operator.accounts.url(paths::GITHUB_APP_CREATED),
        callback_url: callback,
        setup_url: setup,
        webhook_url: webhook,
        write_contents: input.write_contents,
        write_issues: input.write_issues,
    };
    let state = accounts::links::new_token();
    operator.challenge(CREATING, &state, LIFETIME).await?;
    let action = operator.connector.github.new_app_page(input.organization(), &state);
    Ok(ManifestPage { page: operator.page().await?, action, manifest: manifest.to_json() }
        .into_response())
}

impl NewApp {
    fn organization(&self) -> Option<&str> {
        Some(self.organization.trim().trim_start_matches('@')).filter(|login| !login.is_empty())
    }

    fn errors(&self) -> Option<Errors> {
        let is_login =
            |login: &str| login.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let (field, problem) = if !(1..=MAX_NAME).contains(&self.name.trim().chars().count()) {
            ("name", format!("Use 1 to {MAX_NAME} characters."))
        } else if !self.organization().is_none_or(is_login) {
            ("organization", "Use its name as in its address on GitHub, such as acme-inc.".into())
        } else {
            return None;
        };
        Some(Errors::default().with(field, problem))
    }
}

async fn save_new(operator: Operator, Query(back): Query<Return>) -> Result<Response> {
    let is_ours = operator.spend_challenge(CREATING).await? == Some(back.state);
    let code = back.code.filter(|_| is_ours).ok_or_else(not_begun_here)?;
    let has_webhook = Addresses::of(&operator).webhook.is_some();
    operator.connector.save_new_app(&code, has_webhook, &operator.actor()).await?;
    operator.done("The App is ready. Organizations can install it now.", paths::GITHUB_APP).await
}

#[derive(Template, WebTemplate)]
#[template(path = "operator/github_existing.html")]
struct ExistingPage {
    page: Page,
    input: ExistingApp,
    errors: Errors,
    addresses: Addresses,
    replaces: bool,
}

impl ExistingPage {
    async fn new(operator: &Operator, input: ExistingApp, errors: Errors) -> Result<Self> {
        let (addresses, replaces) =
            (Addresses::of(operator), operator.connector.app().await?.is_some());
        Ok(Self { page: operator.page().await?, input, errors, addresses, replaces })
    }
}

async fn show_existing(Fresh(operator): Fresh<Operator>) -> Result<ExistingPage> {
    ExistingPage::new(&operator, ExistingApp::default(), Errors::default()).await
}

async fn save_existing(
    Fresh(operator): Fresh<Operator>,
    Form(input): Form<ExistingApp>,
) -> Result<Response> {
    match operator.connector.save_existing_app(&input, &operator.actor()).await {
        Ok(()) => operator.done("The App is saved.", paths::GITHUB_APP).await,
        Err(error) => Ok(rejected(ExistingPage::new(&operator, input, error.try_into()?).await?)),
    }
}
