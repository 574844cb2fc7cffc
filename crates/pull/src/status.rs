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

use crate::text::marker;

const OPENING: &str = "<!-- plumbline:status ";
const CLOSING: &str = " -->";
/// Keeps the line short enough to survive the cutting of a long summary.
const MAX_IDS: usize = 200;

#[derive(Debug, Serialize)]
pub struct Status {
    pub number: u64,
    pub head: Sha,
    /// Whether it is the head that was reviewed.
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
        let (verdicts, summaries): (Vec<_>, Vec<_>) =
            posts.iter().filter_map(|post| Some((verdict_in(post)?, visible(post)))).unzip();
        let is_whole = |verdict: &&Verdict| verdict.outcome == Outcome::Complete.name();
        let Some(worst) = verdicts.iter().min_by_key(is_whole) else { return Ok(None) };
        let tiers: Option<Vec<_>> = verdicts.iter().map(|verdict| verdict.tier).collect();
        let finding = |id: &FindingId| {
            let post =
                posts.iter().rfind(|post| marker::findings_in(&post.body).any(|it| it == *id));
            let (path, line) = post.map(|post| (post.path.clone(), post.line)).unwrap_or_default();
            OpenFinding { id: id.clone(), path, line, text: post.map(visible) }
        };
        Ok(Some(Self {
            number,
            is_current: verdicts.iter().all(|verdict| verdict.head == head),
            head,
            outcome: worst.outcome.clone(),
            tier: tiers.and_then(|tiers| tiers.into_iter().max()),
            findings: verdicts.iter().flat_map(|verdict| &verdict.open).map(finding).collect(),
            summary: summaries.join("\n\n"),
        }))
    }
}

fn verdict_in(post: &BotPost) -> Option<Verdict> {
    let mut markers = post.body.lines().take_while(|line| line.starts_with(marker::OPENING));
    serde_json::from_str(
        markers.find_map(|line| line.strip_prefix(OPENING))?.strip_suffix(CLOSING)?,
    )
    .ok()
}

fn visible(post: &BotPost) -> String {
    let lines = post.body.lines().filter(|line| !line.starts_with(marker::OPENING));
    lines.collect::<Vec<_>>().join("\n")
}
