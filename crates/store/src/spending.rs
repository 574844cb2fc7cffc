//! Moves each model call from its reservation to the day's usage, and adds both up for budgets.
//!
//! Invariant: a call is in exactly one of `open_calls` and `usage`, and one statement reads both.

use chrono::NaiveDate;
use domain::budget::{Budget, Hold, Settlement, Spend, first_of_month};
use domain::{CallId, ReviewId, Usd};
use uuid::Uuid;

use crate::leases::Lease;
use crate::requests::RequestId;
use crate::{Result, TenantTx, notify, requests};

/// A model's name comes from settings, and is part of an index's key.
const MAX_MODEL_CHARS: usize = 200;

/// What a call is made for. Its ceiling holds over every try.
#[derive(Debug, Clone)]
pub enum Payer {
    Review(ReviewId),
    /// An answer or a description. Usage shows it under `author`.
    Request {
        id: RequestId,
        author: String,
    },
}

impl Payer {
    fn columns(&self) -> (Option<Uuid>, Option<i64>, Option<&str>) {
        match self {
            Self::Review(id) => (Some(id.0), None, None),
            Self::Request { id, author } => (None, Some(id.0), Some(author)),
        }
    }
}

/// The tokens of a day and the money of its month.
pub struct Standing {
    pub spent: Spend,
    /// The worst cases of calls in flight.
    pub held: Spend,
}

pub async fn standing(tx: &mut TenantTx, today: NaiveDate) -> Result<Standing> {
    let org = tx.org_id();
    let row = sqlx::query!(
        r#"SELECT spent.tokens::bigint AS tokens, spent.cost::bigint AS cost,
                  held.tokens::bigint AS held_tokens, held.cost::bigint AS held_cost
           FROM (SELECT sum(counted_tokens) FILTER (WHERE day = $2) AS tokens, sum(counted_cost) AS cost
                 FROM usage WHERE org_id = $1 AND day >= $3) spent,
                (SELECT sum(worst_tokens) FILTER (WHERE day = $2) AS tokens, sum(worst_cost) AS cost
                 FROM open_calls WHERE org_id = $1 AND day >= $3) held"#,
        org.0,
        today,
        first_of_month(today),
    );
    let row = row.fetch_one(tx.conn()).await?;
    let spend = |tokens: Option<i64>, cost: Option<i64>| Spend {
        tokens: tokens.unwrap_or(0) as u64,
        cost: Usd::from_micros(cost.unwrap_or(0) as u64),
    };
    Ok(Standing { spent: spend(row.tokens, row.cost), held: spend(row.held_tokens, row.held_cost) })
}

/// Until the transaction ends, no other takes room in the tenant's budgets.
pub async fn lock(tx: &mut TenantTx) -> Result<()> {
    let name = format!("budgets of {}", tx.org_id());
    sqlx::query!("SELECT FROM pg_advisory_xact_lock(hashtextextended($1, 0))", name)
        .execute(tx.conn())
        .await?;
    Ok(())
}

/// Charges the payer the call's worst case, and opens the call.
pub async fn reserve(
    tx: &mut TenantTx,
    lease: &Lease,
    payer: &Payer,
    hold: &Hold,
    today: NaiveDate,
) -> Result<()> {
    let model: String = hold.model.chars().filter(|&c| c != '\0').take(MAX_MODEL_CHARS).collect();
    let (review, request, author) = payer.columns();
    sqlx::query!(
        "WITH review AS (
             UPDATE reviews SET spent = spent + $8, calls = calls + 1 WHERE org_id = $1 AND id = $2
             RETURNING author),
         request AS (UPDATE requests SET spent = spent + $8 WHERE org_id = $1 AND id = $11)
         INSERT INTO open_calls (org_id, id, pull_request_id, lease, day, repository_id, model, author,
                                 lane, worst_tokens, worst_cost, likely_tokens, likely_cost)
         SELECT $1, $3, id, $4, $5, repository_id, $6, coalesce($12, (SELECT author FROM review)),
                number % 16, $7, $8, $9, $10
         FROM pull_requests WHERE org_id = $1 AND id = $13",
        lease.org.0,
        review,
        hold.id.0,
        lease.token,
        today,
        model,
        figure(hold.worst.tokens),
        figure(hold.worst.cost.micros()),
        figure(hold.likely_tokens),
        hold.likely_cost.map(|cost| figure(cost.micros())),
        request,
        author,
        lease.pull.0,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// A call that was taken for abandoned meanwhile stays at its worst case.
pub async fn settle(
    tx: &mut TenantTx,
    payer: &Payer,
    call: CallId,
    Settlement { tokens, cost, estimated, failed, counted }: Settlement,
) -> Result<()> {
    let (org, (review, request, _)) = (tx.org_id(), payer.columns());
    sqlx::query!(
        "WITH call AS (DELETE FROM open_calls WHERE org_id = $1 AND id = $3 RETURNING *),
         review AS (
             UPDATE reviews SET spent = spent - worst_cost + $12 FROM call
             WHERE reviews.org_id = $1 AND reviews.id = $2),
         request AS (
             UPDATE requests SET spent = spent - worst_cost + $12 FROM call
             WHERE requests.org_id = $1 AND requests.id = $13)
         INSERT INTO usage AS u
         SELECT org_id, day, repository_id, model, author, lane, 1, $4::bool::int, $5::bool::int,
                ($10::bigint IS NULL)::int, $6, $7, $8, $9, coalesce($10, 0), $11, $12
         FROM call
         ON CONFLICT ON CONSTRAINT usage_pkey DO UPDATE SET
             calls = u.calls + 1,
             failed_calls = u.failed_calls + excluded.failed_calls,
             estimated_calls = u.estimated_calls + excluded.estimated_calls,
             unpriced_calls = u.unpriced_calls + excluded.unpriced_calls,
             input_tokens = u.input_tokens + $6,
             cache_read_tokens = u.cache_read_tokens + $7,
             cache_write_tokens = u.cache_write_tokens + $8,
             output_tokens = u.output_tokens + $9,
             cost = u.cost + excluded.cost,
             counted_tokens = u.counted_tokens + $11,
             counted_cost = u.counted_cost + $12",
        org.0,
        review,
        call.0,
        failed,
        estimated,
        figure(tokens.input_tokens),
        figure(tokens.cache_read_tokens),
        figure(tokens.cache_write_tokens),
        figure(tokens.output_tokens),
        cost.map(|cost| figure(cost.micros())),
        figure(counted.tokens),
        figure(counted.cost.micros()),
        request,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Settles the calls that nobody is waiting for: those whose lease is gone, and those of `done`.
/// They count at their worst case, because the provider may have billed them.
pub async fn settle_abandoned(tx: &mut TenantTx, done: Option<&Lease>) -> Result<()> {
    let org = tx.org_id();
    let settled = sqlx::query!(
        "WITH calls AS (
             DELETE FROM open_calls WHERE org_id = $1 AND id IN (
                 SELECT id FROM open_calls c
                 WHERE org_id = $1 AND (lease = $2 OR NOT EXISTS (
                     SELECT FROM pull_requests p
                     WHERE p.org_id = $1 AND p.id = c.pull_request_id AND p.lease = c.lease
                       AND p.busy_until > now()))
                 FOR UPDATE SKIP LOCKED)
             RETURNING *)
         INSERT INTO usage AS u
         SELECT $1, day, repository_id, model, author, lane, count(*), count(*), count(*),
                count(*) - count(likely_cost), sum(likely_tokens), 0, 0, 0,
                coalesce(sum(likely_cost), 0), sum(worst_tokens), sum(worst_cost)
         FROM calls GROUP BY 2, 3, 4, 5, 6 ORDER BY 2, 3, 4, 5, 6
         ON CONFLICT ON CONSTRAINT usage_pkey DO UPDATE SET
             calls = u.calls + excluded.calls,
             failed_calls = u.failed_calls + excluded.calls,
             estimated_calls = u.estimated_calls + excluded.calls,
             unpriced_calls = u.unpriced_calls + excluded.unpriced_calls,
             input_tokens = u.input_tokens + excluded.input_tokens,
             cost = u.cost + excluded.cost,
             counted_tokens = u.counted_tokens + excluded.counted_tokens,
             counted_cost = u.counted_cost + excluded.counted_cost",
        org.0,
        done.map(|lease| lease.token),
    );
    if settled.execute(tx.conn()).await?.rows_affected() > 0 {
        announce(tx).await?;
    }
    Ok(())
}

/// Wakes the tenant's calls that are waiting for room, on every worker.
pub async fn announce(tx: &mut TenantTx) -> Result<()> {
    let org = tx.org_id().to_string();
    notify(tx, requests::CHANNEL, &org).await
}

/// Whether this is the first time in its period that the budget has come as far as `percent`.
pub async fn claim_alert(
    tx: &mut TenantTx,
    budget: Budget,
    today: NaiveDate,
    percent: u8,
) -> Result<bool> {
    let org = tx.org_id();
    let claimed = sqlx::query!(
        "INSERT INTO budget_alerts AS a (org_id, budget, resets_on, percent) VALUES ($1, $2, $3, $4)
         ON CONFLICT (org_id, budget) DO UPDATE SET resets_on = $3, percent = $4
         WHERE (a.resets_on, a.percent) < ($3, $4)",
        org.0,
        budget.key(),
        budget.resets_on(today),
        i16::from(percent),
    );
    Ok(claimed.execute(tx.conn()).await?.rows_affected() == 1)
}

/// A provider can report any number, and sums must still fit their columns.
fn figure(number: u64) -> i64 {
    number.min(1 << 40) as i64
}
