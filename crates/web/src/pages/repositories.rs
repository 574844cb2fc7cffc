//! An organization's GitHub accounts, and the repositories that they give access to.

use askama::Template;
use askama_web::WebTemplate;
use axum::response::Response;
use domain::{InstallationId, Repository, Role};
use serde::Deserialize;
use store::installations::{self, Installation};
use store::{provider_keys, repositories};
use url::Url;

use crate::access::{OrgAdmin, OrgMember};
use crate::forms::{Path, Query};
use crate::page::OrgPage;
use crate::routes::Routes;
use crate::{Result, WebError, paths};

const PAGE_SIZE: usize = 50;

pub fn routes(routes: &mut Routes) {
    routes.get("/o/{slug}/repositories", list).post("/o/{slug}/repositories/refresh", refresh);
    let disconnect_path = "/o/{slug}/repositories/accounts/{id}/disconnect";
    routes.get(disconnect_path, show_disconnect).post(disconnect_path, disconnect);
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Search {
    q: String,
    /// How many repositories come before this page.
    from: u32,
}

struct Account {
    installation: Installation,
    repositories: i64,
    settings_page: Url,
}

#[derive(Template, WebTemplate)]
#[template(path = "organization/repositories.html")]
struct ListPage {
    page: OrgPage,
    has_app: bool,
    can_manage: bool,
    needs_key: bool,
    accounts: Vec<Account>,
    repositories: Vec<Repository>,
    search: String,
    previous: Option<String>,
    next: Option<String>,
}

async fn list(member: OrgMember, Query(Search { q, from }): Query<Search>) -> Result<ListPage> {
    let (search, from) = (q.trim(), from as usize);
    let mut tx = member.tx().await?;
    let (linked, counts) =
        (installations::list(&mut tx).await?, repositories::counts(&mut tx).await?);
    let mut repositories = repositories::search(&mut tx, search, from, PAGE_SIZE + 1).await?;
    let can_manage = member.role >= Role::Admin;
    let needs_key = can_manage && provider_keys::list(&mut tx).await?.is_empty();
    tx.commit().await?;

    let account = |installation: Installation| {
        let organization = installation.on_organization.then_some(&*installation.account_login);
        let settings_page =
            member.connector.github.installation_page(organization, installation.id);
        Account {
            repositories: counts.get(&installation.id).copied().unwrap_or(0),
            settings_page,
            installation,
        }
    };
    let encoded: String = url::form_urlencoded::byte_serialize(search.as_bytes()).collect();
    let link = |from| format!("{}?q={encoded}&from={from}", paths::repositories(&member.org.slug));
    let next = (repositories.len() > PAGE_SIZE).then(|| link(from + PAGE_SIZE));
    repositories.truncate(PAGE_SIZE);
    Ok(ListPage {
        has_app: !linked.is_empty() || member.connector.app().await?.is_some(),
        page: member.page().await?,
        can_manage,
        needs_key,
        accounts: linked.into_iter().map(account).collect(),
        search: search.to_owned(),
        previous: (from > 0).then(|| link(from.saturating_sub(PAGE_SIZE))),
        repositories,
        next,
    })
}

async fn refresh(admin: OrgAdmin) -> Result<Response> {
    admin.connector.refresh(admin.org.id, admin.clock.now()).await?;
    admin.done("GitHub has been asked again.", &paths::repositories(&admin.org.slug)).await
}

#[derive(Deserialize)]
struct AccountPath {
    id: InstallationId,
}

#[derive(Template, WebTemplate)]
#[template(path = "github/disconnect.html")]
struct DisconnectPage {
    page: OrgPage,
    account: String,
}

async fn show_disconnect(admin: OrgAdmin, Path(path): Path<AccountPath>) -> Result<DisconnectPage> {
    let linked = installations::list(&mut admin.tx().await?).await?;
    let installation =
        linked.into_iter().find(|one| one.id == path.id).ok_or(WebError::NotFound)?;
    Ok(DisconnectPage { page: admin.page().await?, account: installation.account_login })
}

async fn disconnect(admin: OrgAdmin, Path(path): Path<AccountPath>) -> Result<Response> {
    if !admin.connector.disconnect(admin.org.id, path.id, &admin.actor()).await? {
        return Err(WebError::NotFound);
    }
    let text = "The account is disconnected. An owner can also uninstall the App on GitHub.";
    admin.done(text, &paths::repositories(&admin.org.slug)).await
}
