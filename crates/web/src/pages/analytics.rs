//! How useful a month's reviews were, in the figures of `plumbline analytics`.

use std::cmp::Reverse;

use askama::Template;
use askama_web::WebTemplate;
use chrono::NaiveDate;
use domain::analytics::{Facets, Figure, Grouping, Groups, Totals};
use domain::words::{capitalized, grouped};
use strum::VariantArray;

use super::month::Period;
use crate::Result;
use crate::access::OrgMember;
use crate::forms::Query;
use crate::page::OrgPage;
use crate::routes::Routes;

const ROWS_SHOWN: usize = 20;

pub fn routes(routes: &mut Routes) {
    routes.get("/o/{slug}/analytics", show);
}

#[derive(Template, WebTemplate)]
#[template(path = "analytics.html")]
struct AnalyticsPage {
    page: OrgPage,
    today: NaiveDate,
    first: NaiveDate,
    all: Totals,
    tables: Vec<Table>,
}

struct Table {
    subject: String,
    rows: Vec<(String, Totals)>,
    left_out: usize,
}

async fn show(member: OrgMember, Query(period): Query<Period>) -> Result<AnalyticsPage> {
    let page = member.page().await?;
    let today = page.now.date_naive();
    let (first, mut tx) = (period.first_day(today)?, member.tx().await?);
    let counted = store::analytics::month(&mut tx, first).await?;
    tx.commit().await?;
    let all = counted.iter().fold(Totals::default(), |all, (_, totals)| all + *totals);
    let tables = Grouping::VARIANTS.iter().map(|&by| Table::new(by, &counted)).collect();
    Ok(AnalyticsPage { page, today, first, all, tables })
}

impl Table {
    fn new(by: Grouping, counted: &[(Facets, Totals)]) -> Self {
        let mut groups = Groups::new();
        for (facets, totals) in counted {
            for name in facets.names(by) {
                let sum = groups.entry(name).or_default();
                *sum = *sum + *totals;
            }
        }
        let mut rows = Vec::from_iter(groups);
        rows.sort_by_key(|(_, totals)| Reverse(totals.reviews));
        let left_out = rows.len().saturating_sub(ROWS_SHOWN);
        rows.truncate(ROWS_SHOWN);
        Self { subject: by.to_string(), rows, left_out }
    }
}
