//! A month's usage as CSV, sent a batch at a time so that a slow download holds no connection.
//!
//! A spreadsheet runs a cell that starts like a formula, even in quotes, and people name the
//! repositories and models. So text that starts with no letter or digit gets an apostrophe.

use std::future::ready;

use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures::stream::{self, StreamExt};
use store::usage::{self, Line, Totals};

use super::Period;
use crate::Result;
use crate::access::OrgMember;
use crate::forms::Query;

const BATCH: i64 = 1000;
const HEADER: &str = "day,repository,model,author,calls,failed_calls,estimated_calls,\
    unpriced_calls,input_tokens,cache_read_tokens,cache_write_tokens,output_tokens,cost_usd,\
    known_cost_usd\r\n";

pub async fn download(member: OrgMember, Query(period): Query<Period>) -> Result<Response> {
    let first = period.first_day(member.clock.now().date_naive())?;
    let (db, org) = (member.db.clone(), member.org.id);
    let batches = stream::try_unfold((db, None), move |(db, last): (_, Option<Line>)| async move {
        let mut tx = db.tenant(org).await?;
        let mut lines = usage::lines(&mut tx, first, last.as_ref(), BATCH).await?;
        tx.commit().await?;
        let text: String = lines.iter().map(record).collect();
        Ok::<_, store::Error>(lines.pop().map(|last| (text, (db, Some(last)))))
    });
    let body = Body::from_stream(
        stream::once(ready(Ok::<_, store::Error>(HEADER.to_owned()))).chain(batches),
    );
    let name = format!("{}-usage-{}.csv", member.org.slug, first.format("%Y-%m"));
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
    ];
    Ok((headers, body).into_response())
}

fn record(line: &Line) -> String {
    let Totals { calls, failed_calls, estimated_calls, unpriced_calls, tokens, known_cost } =
        line.totals;
    let known =
        format!("{}.{:06}", known_cost.micros() / 1_000_000, known_cost.micros() % 1_000_000);
    let counts = [
        calls,
        failed_calls,
        estimated_calls,
        unpriced_calls,
        tokens.input_tokens,
        tokens.cache_read_tokens,
        tokens.cache_write_tokens,
        tokens.output_tokens,
    ];
    format!(
        "{},{},{},{},{known}\r\n",
        line.day,
        [&line.repository, &line.model, &line.author].map(|name| text(name)).join(","),
        counts.map(|count| count.to_string()).join(","),
        if unpriced_calls == 0 { &known } else { "unknown" },
    )
}

/// Where the list separator is a semicolon, a spreadsheet starts a cell after each one.
fn text(name: &str) -> String {
    let guard = if name.starts_with(|c: char| !c.is_alphanumeric()) { "'" } else { "" };
    let name = name.replace(char::is_control, " ").replace(';', ";'").replace('"', "\"\"");
    format!("\"{guard}{name}\"")
}
