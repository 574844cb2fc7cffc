//! The history, which is an organization's front page.

use askama::Template;
use askama_web::WebTemplate;
use domain::ReviewId;
use serde::{Deserialize, Serialize};
use store::TenantTx;
use store::history::{self, Attempt, Filter, Status};
use strum::VariantArray;

use super::words;
use crate::access::OrgMember;
use crate::forms::{Errors, Query};
use crate::page::OrgPage;
use crate::pages::checklist::Checklist;
use crate::{Result, paths};

const PAGE_SIZE: usize = 30;

#[derive(Template, WebTemplate)]
#[template(path = "reviews/list.html")]
pub struct ListPage {
    page: OrgPage,
    checklist: Option<Checklist>,
    input: Input,
    errors: Errors,
    repositories: Vec<(String, String)>,
    attempts: Vec<Attempt>,
    newer: Option<String>,
    older: Option<String>,
}

/// The query string, as it was typed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Input {
    #[serde(skip_serializing_if = "String::is_empty")]
    repository: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    outcome: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    author: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    number: String,
    before: Option<ReviewId>,
    after: Option<ReviewId>,
}

pub async fn show(member: OrgMember, Query(input): Query<Input>) -> Result<ListPage> {
    let mut tx = member.tx().await?;
    let (mut attempts, errors) = match input.filter(&mut tx).await? {
        Ok(filter) => {
            (history::list(&mut tx, &filter, PAGE_SIZE as u32 + 1).await?, Errors::default())
        }
        Err(errors) => (Vec::new(), errors),
    };
    let repositories = input.repository_options(&mut tx).await?;
    tx.commit().await?;

    // The row past a full page only tells that there is more in the direction of travel.
    let has_more = attempts.len() > PAGE_SIZE;
    if has_more {
        attempts.remove(if input.after.is_some() { 0 } else { PAGE_SIZE });
    }
    let (has_newer, has_older) = match input.after {
        Some(_) => (has_more, true),
        None => (input.before.is_some(), has_more),
    };
    let link = |before, after| Input { before, after, ..input.clone() }.link(&member.org.slug);
    let newer = attempts.first().filter(|_| has_newer).map(|first| link(None, Some(first.id)));
    let older = attempts.last().filter(|_| has_older).map(|last| link(Some(last.id), None));
    Ok(ListPage {
        checklist: Checklist::of(&member).await?,
        page: member.page().await?,
        input,
        errors,
        repositories,
        attempts,
        newer,
        older,
    })
}

impl Input {
    async fn filter(&self, tx: &mut TenantTx) -> Result<Result<Filter, Errors>> {
        let number = typed(&self.number, "#").map(str::parse::<u32>).transpose();
        let Ok(number) = number else {
            return Ok(Err(Errors::default().with("number", "Enter a number, such as 128.")));
        };
        let Ok(status) = typed(&self.outcome, "").map(str::parse).transpose() else {
            return Ok(Err(Errors::default().with("outcome", "Choose one from the list.")));
        };
        let repositories = match typed(&self.repository, "") {
            Some(name) => Some(history::repositories_named(tx, name).await?),
            None => None,
        };
        Ok(Ok(Filter {
            repositories,
            status,
            number: number.map(u64::from),
            author: typed(&self.author, "@").map(str::to_owned),
            older_than: self.before,
            newer_than: self.after,
            id: None,
        }))
    }

    /// A name from the URL is among them, so that the form always shows the filter in force.
    async fn repository_options(&self, tx: &mut TenantTx) -> Result<Vec<(String, String)>> {
        let mut names: Vec<_> =
            history::repositories(tx).await?.iter().map(ToString::to_string).collect();
        names.dedup();
        if !self.repository.is_empty() && !names.contains(&self.repository) {
            names.push(self.repository.clone());
        }
        let all = (String::new(), "All repositories".to_owned());
        Ok([all].into_iter().chain(names.into_iter().map(|name| (name.clone(), name))).collect())
    }

    fn link(&self, slug: &str) -> String {
        let query = serde_urlencoded::to_string(self).expect("text and ids can be encoded");
        format!("{}?{query}", paths::reviews(slug))
    }
}

impl ListPage {
    fn is_filtered(&self) -> bool {
        self.input != Input::default()
    }

    fn is_live(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.status == Status::Running)
    }

    fn outcomes(&self) -> Vec<(String, &'static str)> {
        let each = Status::VARIANTS.iter().map(|status| (status.to_string(), words::label(status)));
        [(String::new(), "Any outcome")].into_iter().chain(each).collect()
    }
}

/// What is in a field, without the sign that people put before such a thing.
fn typed<'a>(field: &'a str, sign: &str) -> Option<&'a str> {
    let text = field.trim();
    Some(text.strip_prefix(sign).unwrap_or(text)).filter(|text| !text.is_empty())
}
