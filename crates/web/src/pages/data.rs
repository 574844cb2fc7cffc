//! An organization's data: how long its code is kept, and exporting all of it.

use askama::Template;
use askama_web::WebTemplate;
use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use chrono::TimeDelta;
use futures::TryStreamExt;
use serde::Deserialize;
use store::audit::{self, Action};
use store::retention::{self, MOST_DAYS};
use store::{export, rate_limits};

use crate::access::{Fresh, OrgOwner};
use crate::forms::{Errors, Form, rejected};
use crate::page::{OrgPage, count};
use crate::routes::Routes;
use crate::{Result, paths};

const EXPORTS_AN_HOUR: usize = 5;

pub fn routes(routes: &mut Routes) {
    routes.get("/o/{slug}/admin/data", show).post("/o/{slug}/admin/data", set_days);
    routes.post("/o/{slug}/admin/data/export", download);
}

#[derive(Template, WebTemplate)]
#[template(path = "administration/data.html")]
struct DataPage {
    page: OrgPage,
    days: String,
    errors: Errors,
}

async fn show(Fresh(owner): Fresh<OrgOwner>) -> Result<DataPage> {
    let days = retention::code_days(&mut owner.tx().await?).await?.to_string();
    Ok(DataPage { page: owner.page().await?, days, errors: Errors::default() })
}

#[derive(Deserialize)]
struct Days {
    days: String,
}

async fn set_days(
    Fresh(owner): Fresh<OrgOwner>,
    Form(Days { days }): Form<Days>,
) -> Result<Response> {
    let Some(chosen) = days.trim().parse().ok().filter(|days| *days <= MOST_DAYS) else {
        let errors =
            Errors::default().with("days", format!("Enter a whole number from 0 to {MOST_DAYS}."));
        return Ok(rejected(DataPage { page: owner.page().await?, days, errors }));
    };
    let (mut tx, period) = (owner.tx().await?, count(chosen, "day"));
    retention::set_code_days(&mut tx, chosen).await?;
    audit::record(&mut tx, &owner.actor(), Action::ChangeRetention.on(&period)).await?;
    tx.commit().await?;
    let here = paths::organization(&owner.org.slug) + "/admin/data";
    owner.done(format!("Code is now kept for {period}."), &here).await
}

async fn download(Fresh(owner): Fresh<OrgOwner>) -> Result<Response> {
    let (mut tx, actor) = (owner.tx().await?, owner.actor());
    let key = format!("export of {}", owner.org.id);
    rate_limits::admit(&mut tx, &key, EXPORTS_AN_HOUR, TimeDelta::hours(1), actor.at).await?;
    audit::record(&mut tx, &actor, Action::ExportData).await?;
    tx.commit().await?;

    let lines = export::lines(&owner.db, owner.org.id).await?;
    let lines = lines.inspect_err(|error| tracing::error!(%error, "an export broke off"));
    let name = format!("{}-{}.jsonl", owner.org.slug, actor.at.format("%F"));
    let headers = [
        (CONTENT_TYPE, "application/jsonl".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
    ];
    Ok((headers, Body::from_stream(lines)).into_response())
}
