//! One attempt's page, which answers "why did it say that?".

use askama::Template;
use askama_web::WebTemplate;
use domain::{Report, ReviewId, Trigger};
use github::Github;
use serde::Deserialize;
use store::TenantTx;
use store::history::{self, Attempt, Detail, Filter, Status};
use store::pulls::{self, PullState};
use store::reviews::Stage;
use url::Url;

use super::advice::{self, Advice};
use super::files::{self, Files};
use super::findings::{self, Card};
use super::rerun::{self, Offer};
use super::{progress, stages, words};
use crate::access::OrgMember;
use crate::forms::{Path, Query};
use crate::page::{OrgPage, count};
use crate::{Result, WebError, paths};

const MAX_ATTEMPTS: u32 = 10;

#[derive(Deserialize)]
pub struct ReviewPath {
    pub review: ReviewId,
}

/// An attempt, with its pull request as that stands today.
pub struct Subject {
    pub attempt: Attempt,
    pub detail: Detail,
    pub pull: PullState,
    /// The pull request's latest attempts, newest first.
    pub attempts: Vec<Attempt>,
}

impl Subject {
    pub async fn load(tx: &mut TenantTx, id: ReviewId) -> Result<Self> {
        let this = Filter { id: Some(id), ..Filter::default() };
        let attempt = history::list(tx, &this, 1).await?.pop().ok_or(WebError::NotFound)?;
        let detail = history::detail(tx, id).await?.ok_or(WebError::NotFound)?;
        let pull = pulls::load(tx, detail.pull).await?;
        let (repositories, number) = (Some(vec![pull.repository.id]), Some(pull.number));
        let all = Filter { repositories, number, ..Filter::default() };
        Ok(Self { attempts: history::list(tx, &all, MAX_ATTEMPTS).await?, attempt, detail, pull })
    }

    /// The latest attempt, unless that is this one.
    pub fn newer(&self) -> Option<&Attempt> {
        self.attempts.first().filter(|latest| latest.id != self.attempt.id)
    }

    pub fn is_under_way(&self) -> bool {
        matches!(self.detail.stage, Stage::Running | Stage::Publishing)
    }
}

#[derive(Deserialize)]
pub struct Paging {
    #[serde(default)]
    files: usize,
}

#[derive(Template, WebTemplate)]
#[template(path = "reviews/review.html")]
pub struct ReviewPage {
    page: OrgPage,
    it: Subject,
    offer: Offer,
    github: Github,
    files_page: usize,
}

pub async fn show(
    member: OrgMember,
    Path(ReviewPath { review }): Path<ReviewPath>,
    Query(paging): Query<Paging>,
) -> Result<ReviewPage> {
    let mut tx = member.tx().await?;
    let it = Subject::load(&mut tx, review).await?;
    let offer = rerun::offer(&mut tx, &it).await?;
    tx.commit().await?;
    let github = member.connector.github.clone();
    Ok(ReviewPage { page: member.page().await?, it, offer, github, files_page: paging.files })
}

impl ReviewPage {
    fn headline(&self) -> String {
        let Attempt { status, findings, blocking, .. } = &self.it.attempt;
        let open = count(findings, "finding");
        match status {
            Status::Blocked if findings == blocking => count(blocking, "blocking finding"),
            Status::Blocked => format!("{open}, {blocking} blocking"),
            Status::Passed if *findings > 0 => format!("{open}, not blocking"),
            Status::Passed => "No open findings".to_owned(),
            Status::Partial => "Some of the change was not read".to_owned(),
            Status::Failed => "The review failed".to_owned(),
            Status::Skipped => "Not reviewed".to_owned(),
            Status::Superseded => "The pull request moved on".to_owned(),
            Status::Running => "Running".to_owned(),
        }
    }

    fn advice(&self, report: &Report) -> Option<Advice> {
        advice::of(&report.result.outcome, self.it.attempt.blocking > 0)
    }

    fn cards<'a>(&'a self, report: &'a Report) -> Vec<Card<'a>> {
        findings::cards(report, &self.it.pull.ledger)
    }

    fn files<'a>(&self, report: &'a Report) -> Files<'a> {
        Files::page(&report.result, self.files_page)
    }

    fn cause(&self) -> &'static str {
        match self.it.attempt.trigger {
            Trigger::Automatic => "A new commit",
            Trigger::Rerun => "A re-run",
            Trigger::Command => "A comment",
        }
    }

    fn pull_url(&self) -> Url {
        self.on_github(["pull", &self.it.pull.number.to_string()])
    }

    fn commit_url(&self) -> Url {
        self.on_github(["commit", self.it.attempt.head.as_str()])
    }

    /// Removed code is not in the head, so its link is to the pull request's diff.
    fn lines_url(&self, card: &Card<'_>) -> Url {
        let finding = card.finding;
        if card.is_removed_code() {
            return self.on_github(["pull", &self.it.pull.number.to_string(), "files"]);
        }
        let blob = ["blob", self.it.attempt.head.as_str()];
        let mut url = self.on_github(blob.into_iter().chain(finding.path.split('/')));
        url.set_fragment(Some(&format!("L{}-L{}", finding.line, finding.end_line)));
        url
    }

    fn on_github<'a>(&'a self, rest: impl IntoIterator<Item = &'a str>) -> Url {
        let repository = &self.it.pull.repository;
        self.github.page([&*repository.owner, &repository.name].into_iter().chain(rest))
    }
}
