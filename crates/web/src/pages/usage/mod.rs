//! A month of an organization's tokens and cost, and how its budgets stand.
//!
//! Invariant: a sum with an unknown price in it says so.

mod chart;
mod export;

use askama::Template;
use askama_web::WebTemplate;
use chrono::NaiveDate;
use domain::Usd;
use domain::budget::{Budget, Spend};
use domain::words::{capitalized, grouped};
use integrations::settings::Stack;
use store::spending;
use store::usage::{self, Totals};

use self::chart::Chart;
use super::month::Period;
use crate::Result;
use crate::access::OrgMember;
use crate::forms::Query;
use crate::page::{OrgPage, count};
use crate::routes::Routes;

const ROWS_SHOWN: usize = 20;

pub fn routes(routes: &mut Routes) {
    routes.get("/o/{slug}/usage", show).get("/o/{slug}/usage.csv", export::download);
}

#[derive(Template, WebTemplate)]
#[template(path = "usage/page.html")]
struct UsagePage {
    page: OrgPage,
    today: NaiveDate,
    first: NaiveDate,
    budgets: Vec<Budget>,
    spent: Spend,
    totals: Totals,
    charts: [Chart; 2],
    days: Table,
    tables: [Table; 3],
}

struct Table {
    subject: &'static str,
    rows: Vec<(String, Totals)>,
    left_out: usize,
}

impl Table {
    fn of_dearest(subject: &'static str, mut rows: Vec<(String, Totals)>) -> Self {
        let left_out = rows.len().saturating_sub(ROWS_SHOWN);
        rows.truncate(ROWS_SHOWN);
        Self { subject, rows, left_out }
    }

    fn of_days(mut days: Vec<(NaiveDate, Totals)>) -> Self {
        days.sort_by_key(|(day, _)| *day);
        let rows = days.into_iter().map(|(day, totals)| (day_name(day), totals)).collect();
        Self { subject: "day", rows, left_out: 0 }
    }
}

async fn show(member: OrgMember, Query(period): Query<Period>) -> Result<UsagePage> {
    let page = member.page().await?;
    let today = page.now.date_naive();
    let (first, mut tx) = (period.first_day(today)?, member.tx().await?);
    let budgets = Stack::read(&mut tx, &member.config.terms, None).await?.budgets();
    let spent = match budgets.is_set() {
        true => spending::standing(&mut tx, today).await?.spent,
        false => Spend::default(),
    };
    let month = usage::month(&mut tx, first).await?;
    tx.commit().await?;
    Ok(UsagePage {
        budgets: budgets.each().collect(),
        totals: month.totals,
        charts: [Chart::of_tokens(first, &month.days), Chart::of_cost(first, &month.days)],
        days: Table::of_days(month.days),
        tables: [
            Table::of_dearest("repository", month.repositories),
            Table::of_dearest("model", month.models),
            Table::of_dearest("author", month.authors),
        ],
        page,
        today,
        first,
        spent,
    })
}

impl UsagePage {
    fn link(&self, rest: &str, month: &NaiveDate) -> String {
        format!("{}?month={}", self.page.link(rest), month.format("%Y-%m"))
    }
}

fn cost(totals: &Totals) -> String {
    match (totals.unpriced_calls, totals.known_cost) {
        (0, known) => known.to_string(),
        (_, Usd::ZERO) => "Unknown".to_owned(),
        (_, known) => format!("{known} + unknown"),
    }
}

fn day_name(day: NaiveDate) -> String {
    day.format("%-d %b").to_string()
}
