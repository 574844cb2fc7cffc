//! An organization's audit log, and the workspace's.

mod wording;

use askama::Template;
use askama_web::WebTemplate;
use serde::{Deserialize, Serialize};
use store::audit_log::{self, Entry, Log};
use store::paging::Cursor;

use super::paging::Paged;
use crate::Result;
use crate::access::{Operator, OrgAdmin};
use crate::forms::{Errors, Query};
use crate::page::{OrgPage, Page};
use crate::routes::Routes;

const OUTCOMES: [(&str, &str); 3] = [("", "Any outcome"), ("done", "Done"), ("denied", "Denied")];

pub fn routes(routes: &mut Routes) {
    routes.get("/o/{slug}/audit", of_organization).get("/operator/audit", of_workspace);
}

/// An empty field lets everything through.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Filter {
    person: String,
    action: String,
    outcome: String,
}

impl Filter {
    fn tidy(self) -> Self {
        Self { person: self.person.trim().to_lowercase(), ..self }
    }

    fn for_store(&self) -> audit_log::Filter<'_> {
        audit_log::Filter {
            person: Some(self.person.as_str()).filter(|person| !person.is_empty()),
            action: Some(self.action.as_str()).filter(|action| !action.is_empty()),
            succeeded: match self.outcome.as_str() {
                "done" => Some(true),
                "denied" => Some(false),
                _ => None,
            },
        }
    }
}

/// What `audit/log.html` shows.
struct Listing {
    entries: Paged<Entry>,
    actions: Vec<(String, String)>,
    is_filtered: bool,
    filter: Filter,
    errors: Errors,
}

impl Listing {
    fn new(log: Log, filter: Filter) -> Result<Self> {
        let actions = log.actions.into_iter().map(|name| (name.clone(), wording::label(&name)));
        Ok(Self {
            entries: Paged::new(log.entries, &filter)?,
            actions: [(String::new(), "Any action".to_owned())]
                .into_iter()
                .chain(actions)
                .collect(),
            is_filtered: filter != Filter::default(),
            filter,
            errors: Errors::default(),
        })
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "audit/organization.html")]
struct OrganizationPage {
    page: OrgPage,
    log: Listing,
}

async fn of_organization(
    admin: OrgAdmin,
    Query(filter): Query<Filter>,
    Query(cursor): Query<Cursor<i64>>,
) -> Result<OrganizationPage> {
    let filter = filter.tidy();
    let log =
        audit_log::of_organization(&mut admin.tx().await?, &filter.for_store(), cursor).await?;
    Ok(OrganizationPage { page: admin.page().await?, log: Listing::new(log, filter)? })
}

#[derive(Template, WebTemplate)]
#[template(path = "audit/workspace.html")]
struct WorkspacePage {
    page: Page,
    log: Listing,
}

async fn of_workspace(
    operator: Operator,
    Query(filter): Query<Filter>,
    Query(cursor): Query<Cursor<i64>>,
) -> Result<WorkspacePage> {
    let filter = filter.tidy();
    let log =
        audit_log::of_workspace(&mut operator.db.global().await?, &filter.for_store(), cursor)
            .await?;
    Ok(WorkspacePage { page: operator.page().await?, log: Listing::new(log, filter)? })
}
