//! What we have said on a pull request, read back from GitHub by a coding agent.
//!
//! GitHub is the one place that the hosted service, the daemon and the Action all write to, so the
//! summary carries its verdict in a hidden line.
//!
//! Invariant: where several reviewers have spoken, the worst outcome and tier stand.

use domain::verdict::Tier;
use domain::{FindingId, Outcome, ReviewResult, Sha};
use github::{BotPost, Person, RepoName};
use serde::{Deserialize, Serialize};

use crate::text::{marker, notice};

const OPENING: &str = "<!-- plumbline:status ";
const CLOSING: &str = " -->";
/// Keeps the line short enough to survive the cutting of a long summary.
const MAX_IDS: usize = 200;

#[derive(Debug, Serialize)]
pub struct Status {
    pub number: u64,
    pub head: Sha,
    /// Whether every reviewer has finished with this head.
    pub is_current: bool,
    pub outcome: String,
    pub tier: Option<Tier>,
    pub findings: Vec<OpenFinding>,
    /// As Markdown. It lists every open finding, those with no comment too.
    pub summary: String,
}

#[derive(Debug, Serialize)]
pub struct OpenFinding {
    pub id: FindingId,
    pub path: Option<String>,
    pub line: Option<u32>,
    /// Its inline comment, or else the review that holds it.
    pub text: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Verdict {
    head: Sha,
    outcome: String,
    tier: Option<Tier>,
    open: Vec<FindingId>,
}

/// For the line after a summary's marker. It holds no text of a model's or a user's.
pub(crate) fn line(head: &Sha, result: &ReviewResult, open: &[&domain::Finding]) -> String {
    let verdict = Verdict {
        head: head.clone(),
        outcome: result.outcome.name().to_owned(),
        tier: Tier::of(&result.outcome, open.iter().copied()),
        open: open.iter().take(MAX_IDS).map(|finding| finding.id.clone()).collect(),
    };
    format!("{OPENING}{}{CLOSING}", serde_json::json!(verdict))
}

impl Status {
    /// `None` while there is no summary.
    pub async fn read(
        person: &Person,
        repo: &RepoName,
        number: u64,
    ) -> github::Result<Option<Self>> {
        let (head, posts) =
            tokio::try_join!(person.head(repo, number), person.bot_posts(repo, number))?;
        Ok(Self::of(number, head, &posts))
    }

    fn of(number: u64, head: Sha, posts: &[BotPost]) -> Option<Self> {
        let summaries: Vec<_> = posts.iter().filter(|it| marker::is_summary(&it.body)).collect();
        // While a review runs, a notice stands above the last verdict.
        let below_notice = |post: &BotPost| notice::without(&post.body, &head);
        let is_running = summaries.iter().any(|post| below_notice(post).is_some());
        let verdict = |it: &&BotPost| verdict_in(below_notice(it).as_ref().unwrap_or(&it.body));
        let verdicts: Vec<_> = summaries.iter().filter_map(verdict).collect();
        let have_all_spoken = verdicts.len() == summaries.len();
        let is_current =
            have_all_spoken && !is_running && verdicts.iter().all(|it| it.head == head);
        let is_whole = |verdict: &&Verdict| verdict.outcome == Outcome::Complete.name();
        let worst = verdicts.iter().min_by_key(is_whole)?;
        let tiers: Option<Vec<_>> = verdicts.iter().map(|verdict| verdict.tier).collect();
        let finding = |id: &FindingId| {
            let post =
                posts.iter().rfind(|post| marker::findings_in(&post.body).any(|it| it == *id));
            let (path, line) = post.map(|post| (post.path.clone(), post.line)).unwrap_or_default();
            OpenFinding { id: id.clone(), path, line, text: post.map(visible) }
        };
        Some(Self {
            number,
            is_current,
            head,
            outcome: worst.outcome.clone(),
            tier: tiers.filter(|_| have_all_spoken).and_then(|tiers| tiers.into_iter().max()),
            findings: verdicts.iter().flat_map(|verdict| &verdict.open).map(finding).collect(),
            summary: Vec::from_iter(summaries.into_iter().map(visible)).join("\n\n"),
        })
    }
}

fn verdict_in(summary: &str) -> Option<Verdict> {
    let mut markers = summary.lines().take_while(|line| line.starts_with(marker::OPENING));
    serde_json::from_str(
        markers.find_map(|line| line.strip_prefix(OPENING))?.strip_suffix(CLOSING)?,
    )
    .ok()
}

fn visible(post: &BotPost) -> String {
    let lines = post.body.lines().filter(|line| !line.starts_with(marker::OPENING));
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_review_that_is_running_is_waited_for_and_its_last_verdict_stands() {
        let head: Sha = "a".repeat(40).parse().unwrap();
        let summary = |tier| {
            let outcome = Outcome::Complete.name().to_owned();
            let verdict = Verdict { head: head.clone(), outcome, tier: Some(tier), open: vec![] };
            format!("{}\n{OPENING}{}{CLOSING}\nText", marker::SUMMARY, serde_json::json!(verdict))
        };
        for (second, expected) in [
            (summary(Tier::B), (true, Some(Tier::B))),
            (notice::over(&summary(Tier::B), "Reading"), (false, Some(Tier::B))),
            (notice::over("", "Reading"), (false, None)),
        ] {
            let post = |body| BotPost { body, path: None, line: None };
            let status =
                Status::of(1, head.clone(), &[summary(Tier::S), second].map(post)).unwrap();
            assert_eq!((status.is_current, status.tier), expected);
        }
    }
}
