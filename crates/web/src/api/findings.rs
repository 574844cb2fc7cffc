//! What became of the findings that were shown, and feedback on them.
//!
//! A finding's id is unique only within its pull request, so any review of that names the rest.

use axum::Json;
use chrono::{DateTime, Utc};
use domain::feedback::{Feedback, Points, Verdict};
use domain::{Category, FindingId, PullRequestId, ReviewId, Severity};
use serde::{Deserialize, Serialize};
use store::TenantTx;
use store::api_tokens::Scope;
use store::feedback::{self, Fate, Filter, Shown};
use strum::VariantNames;
use utoipa::openapi::ObjectBuilder;
use utoipa::{IntoParams, ToSchema};

use super::client::Client;
use super::description::one_of;
use super::error::{ApiError, Result};
use super::input::{Body, Name, Number, Path, Query, Text};
use super::list::{self, Limit, List};

/// A finding that was shown on a pull request, as it stands today. Its code and explanation are in
/// its review's result.
#[derive(Serialize, ToSchema)]
pub struct FindingState {
    /// Unique within its pull request.
    id: String,
    /// The one that first showed it.
    review: ReviewId,
    repository: String,
    number: i64,
    path: String,
    line: i32,
    title: String,
    severity: Severity,
    category: Category,
    #[schema(schema_with = states)]
    state: Fate,
    dismissed_by: Option<String>,
    dismissed_because: Option<String>,
    /// Null until the pull request is merged.
    fixed_before_merge: Option<bool>,
    /// Reactions to its comment on GitHub.
    thumbs_up: i32,
    thumbs_down: i32,
    feedback: Option<Feedback>,
    shown_at: DateTime<Utc>,
}

impl From<Shown> for FindingState {
    fn from(it: Shown) -> Self {
        Self {
            id: it.id,
            review: it.review,
            repository: it.repository,
            number: it.number,
            path: it.path,
            line: it.line,
            title: it.title,
            severity: it.severity,
            category: it.category,
            state: it.fate,
            dismissed_by: it.dismissed_by,
            dismissed_because: it.dismissed_because,
            fixed_before_merge: it.fixed_before_merge,
            thumbs_up: it.thumbs_up,
            thumbs_down: it.thumbs_down,
            feedback: it.feedback,
            shown_at: it.shown_at,
        }
    }
}

fn states() -> ObjectBuilder {
    one_of(Fate::VARIANTS)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct Filters {
    /// `owner/name` or `name`, in any letter case.
    #[param(inline)]
    repository: Option<Name>,
    /// The pull request's.
    #[param(inline)]
    number: Option<Number>,
    #[param(schema_with = states)]
    state: Option<Fate>,
    #[param(inline)]
    severity: Option<Severity>,
    /// That of its feedback. One with none is `unreviewed`.
    #[param(inline)]
    verdict: Option<Verdict>,
    /// The `next` of the page before.
    #[param(value_type = Option<String>, pattern = "^[0-9a-fA-F]{40}$")]
    before: Option<Key>,
    /// 30 unless given.
    #[param(inline)]
    limit: Option<Limit>,
}

/// A place in the list: the digits of a review's id, and then a finding's.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Key(ReviewId, FindingId);

impl TryFrom<String> for Key {
    type Error = &'static str;

    fn try_from(text: String) -> std::result::Result<Self, &'static str> {
        let halves = text.split_at_checked(32).filter(|(_, id)| id.len() == 8);
        let key =
            halves.and_then(|(review, id)| Some(Self(review.parse().ok()?, FindingId::parse(id)?)));
        key.ok_or("expected the `next` of a page")
    }
}

/// List findings
///
/// They are in the order of the reviews that first showed them.
#[utoipa::path(
    get, path = "/findings", operation_id = "list_findings", security(("token" = ["reviews:read"])),
    params(Filters),
    responses((status = OK, description = "One page of them.", body = List<FindingState>)),
)]
pub async fn list(
    client: Client,
    Query(filters): Query<Filters>,
) -> Result<Json<List<FindingState>>> {
    let (mut tx, rows) = (client.tx(Scope::ReadReviews).await?, list::rows(filters.limit));
    let filter = Filter {
        repositories: list::repositories(&mut tx, filters.repository.as_ref()).await?,
        number: filters.number.map(|number| number.0),
        fate: filters.state,
        severity: filters.severity,
        verdict: filters.verdict,
        before: filters.before.map(|Key(review, id)| (review, id)),
    };
    let found = feedback::list(&mut tx, &filter, rows).await?.into_iter().map(FindingState::from);
    tx.commit().await?;
    Ok(Json(List::new(found, rows, |last| format!("{}{}", last.review.0.simple(), last.id))))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct Place {
    /// Any review of the finding's pull request.
    review: ReviewId,
    #[param(pattern = "^[0-9a-fA-F]{8}$")]
    finding: String,
}

impl Place {
    async fn find(&self, tx: &mut TenantTx) -> Result<(PullRequestId, FindingId, Shown)> {
        let missing = || ApiError::not_found("finding");
        let id = FindingId::parse(&self.finding).ok_or_else(missing)?;
        let pull = feedback::pull_of(tx, self.review).await?.ok_or_else(missing)?;
        let shown = feedback::find(tx, pull, &id).await?.ok_or_else(missing)?;
        Ok((pull, id, shown))
    }
}

/// Get a finding
#[utoipa::path(
    get, path = "/reviews/{review}/findings/{finding}", operation_id = "get_finding",
    security(("token" = ["reviews:read"])), params(Place),
    responses((status = OK, description = "As it stands today.", body = FindingState)),
)]
pub async fn show(client: Client, Path(place): Path<Place>) -> Result<Json<FindingState>> {
    let mut tx = client.tx(Scope::ReadReviews).await?;
    let (.., shown) = place.find(&mut tx).await?;
    tx.commit().await?;
    Ok(Json(shown.into()))
}

/// `by` is whose opinion it is, on your word. It is the token's name unless given.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rating {
    verdict: Verdict,
    points: Option<Points>,
    #[schema(inline)]
    by: Option<Name>,
    #[schema(inline)]
    note: Option<Text<2000>>,
}

/// Give feedback on a finding
///
/// It replaces any earlier feedback. It dismisses nothing, and changes no check.
#[utoipa::path(
    put, path = "/reviews/{review}/findings/{finding}/feedback", operation_id = "give_feedback",
    security(("token" = ["feedback:write"])), params(Place), request_body = Rating,
    responses((status = OK, description = "As it is stored.", body = Feedback)),
)]
pub async fn give_feedback(
    client: Client,
    Path(place): Path<Place>,
    Body(rating): Body<Rating>,
) -> Result<Json<Feedback>> {
    let mut tx = client.tx(Scope::GiveFeedback).await?;
    let (pull, id, shown) = place.find(&mut tx).await?;
    let given = Feedback {
        verdict: rating.verdict,
        points: rating.points,
        by: rating.by.map_or_else(|| client.name().to_owned(), |by| by.0),
        at: client.now(),
        note: rating.note.unwrap_or_default().0,
    };
    feedback::rate(&mut tx, pull, &id, &given).await?;
    let what = format!("rate {id} of {}#{} as {}", shown.repository, shown.number, given.verdict);
    client.commit(tx, &what).await?;
    Ok(Json(given))
}
