//! A month's tokens and cost.

use axum::Json;
use axum::http::StatusCode;
use chrono::NaiveDate;
use domain::budget::first_of_month;
use domain::{Tokens, Usd};
use serde::{Deserialize, Serialize};
use store::api_tokens::Scope;
use store::usage;
use utoipa::{IntoParams, ToSchema};

use super::client::Client;
use super::error::{ApiError, Result};
use super::input::Query;

const MONTH: &str = "%Y-%m";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct Period {
    /// As `2027-01`, in UTC. This month unless given.
    #[param(pattern = "^[2-9][0-9]{3}-(0[1-9]|1[0-2])$")]
    month: Option<String>,
}

/// Days are in order. The other lists have the dearest first.
#[derive(Serialize, ToSchema)]
pub struct Month {
    month: String,
    total: Totals,
    days: Vec<Share>,
    repositories: Vec<Share>,
    models: Vec<Share>,
    authors: Vec<Share>,
}

#[derive(Serialize, ToSchema)]
struct Share {
    /// Of the day, repository, model or author.
    name: String,
    #[serde(flatten)]
    totals: Totals,
}

#[derive(Serialize, ToSchema)]
struct Totals {
    calls: u64,
    failed_calls: u64,
    /// Those whose figures are ours, because the provider gave none.
    estimated_calls: u64,
    unpriced_calls: u64,
    #[serde(flatten)]
    tokens: Tokens,
    /// Null when a price is unknown, which is not the same as free.
    cost_usd: Option<Usd>,
    /// Of the calls whose price is known.
    known_cost_usd: Usd,
}

impl From<usage::Totals> for Totals {
    fn from(it: usage::Totals) -> Self {
        Self {
            calls: it.calls,
            failed_calls: it.failed_calls,
            estimated_calls: it.estimated_calls,
            unpriced_calls: it.unpriced_calls,
            tokens: it.tokens,
            cost_usd: (it.unpriced_calls == 0).then_some(it.known_cost),
            known_cost_usd: it.known_cost,
        }
    }
}

/// Get a month's usage
#[utoipa::path(
    get, path = "/usage", operation_id = "get_usage", security(("token" = ["usage:read"])),
    params(Period),
    responses((status = OK, description = "Its total, and that split four ways.", body = Month)),
)]
pub async fn show(client: Client, Query(period): Query<Period>) -> Result<Json<Month>> {
    let first = match period.month {
        Some(month) => first_day(&month)?,
        None => first_of_month(client.now().date_naive()),
    };
    let mut tx = client.tx(Scope::ReadUsage).await?;
    let mut month = usage::month(&mut tx, first).await?;
    tx.commit().await?;
    month.days.sort_by_key(|(day, _)| *day);
    Ok(Json(Month {
        month: first.format(MONTH).to_string(),
        total: month.totals.into(),
        days: shares(month.days),
        repositories: shares(month.repositories),
        models: shares(month.models),
        authors: shares(month.authors),
    }))
}

fn first_day(month: &str) -> Result<NaiveDate> {
    let first = crate::forms::month(month).filter(|first| first.format(MONTH).to_string() == month);
    first.ok_or_else(|| ApiError::new(StatusCode::BAD_REQUEST, "Write the month as 2027-01."))
}

fn shares(rows: Vec<(impl ToString, usage::Totals)>) -> Vec<Share> {
    rows.into_iter()
        .map(|(name, totals)| Share { name: name.to_string(), totals: totals.into() })
        .collect()
}
