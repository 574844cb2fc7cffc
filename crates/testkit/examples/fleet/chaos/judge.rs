//! Compares what GitHub shows with what people did. It asks nothing of the product or its database.

use std::collections::HashSet;
use std::hash::Hash;

use testkit::{Exchange, FakeGithub, PostedCheck, PostedComment};

use super::people::{Story, title};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Flaw {
    #[strum(to_string = "results lost")]
    Lost,
    #[strum(to_string = "results wrong")]
    Wrong,
    #[strum(to_string = "posted twice")]
    Twice,
    #[strum(to_string = "verdicts on a stale head")]
    Stale,
    #[strum(to_string = "checks left open")]
    Open,
}

/// Each flaw comes with where it is.
pub fn judge(github: &FakeGithub, stories: &[Story]) -> Vec<(Flaw, String)> {
    let flaws = stories.iter().flat_map(|story| {
        let mut case = Case::of(github, story);
        case.nothing_twice();
        case.no_check_open();
        let last_verdict = case.nothing_stale();
        if story.is_open {
            case.right_result(last_verdict);
        }
        case.flaws
    });
    flaws.collect()
}

struct Case<'a> {
    story: &'a Story,
    log: Vec<Exchange>,
    /// On any head that it has had.
    checks: Vec<PostedCheck>,
    summaries: Vec<PostedComment>,
    flaws: Vec<(Flaw, String)>,
}

impl<'a> Case<'a> {
    fn of(github: &FakeGithub, story: &'a Story) -> Self {
        let checks = story.heads.iter().flat_map(|head| story.pull.repo.checks(head)).collect();
        let (log, summaries) = (story.log(github), story.pull.bot_comments());
        Self { story, log, checks, summaries, flaws: Vec::new() }
    }

    fn right_result(&mut self, last_verdict: Option<usize>) {
        let Story { pull, bugs, asked_at, .. } = self.story;
        let Some(check) = pull.check().filter(|check| is_verdict(check.conclusion.as_deref()))
        else {
            return self.expect(false, Flaw::Lost, "its head has no verdict");
        };
        self.expect(asked_at.is_none() || last_verdict >= *asked_at, Flaw::Lost, "a /review");
        let names_head = self.summaries.iter().any(|one| one.body.contains(pull.head().short()));
        self.expect(names_head, Flaw::Lost, "no summary names its head");
        for bug in bugs {
            self.expect(self.threads_on(bug) > 0, Flaw::Lost, &format!("the finding in {bug}"));
        }
        let due = if bugs.is_empty() { "success" } else { "failure" };
        let is_right = check.conclusion.as_deref() == Some(due) && !check.title.contains("failed");
        self.expect(is_right, Flaw::Wrong, &format!("{due} was due, and not {check:?}"));
    }

    fn nothing_twice(&mut self) {
        self.expect(self.summaries.len() <= 1, Flaw::Twice, "the summary");
        let one_each = are_distinct(self.checks.iter().map(|check| &check.external_id));
        self.expect(one_each, Flaw::Twice, "an attempt's check");
        let one_each = are_distinct(self.story.pull.reviews().iter().map(|review| &review.commit));
        self.expect(one_each, Flaw::Twice, "a head's review");
        for bug in self.story.bugs.iter().chain(&self.story.fixed) {
            self.expect(self.threads_on(bug) <= 1, Flaw::Twice, &format!("the finding in {bug}"));
        }
    }

    fn no_check_open(&mut self) {
        for check in self.checks.clone() {
            self.expect(check.conclusion.is_some(), Flaw::Open, check.head.short());
        }
        let is_under_way = self.summaries.iter().any(|one| one.body.contains("plumbline:progress"));
        self.expect(!is_under_way, Flaw::Open, "the summary still shows progress");
    }

    /// A push can always land between a look and a write. So a review or a check's verdict is stale
    /// unless the latest look, made after the check was opened, showed that head. Returns where in
    /// the log the last verdict is.
    fn nothing_stale(&mut self) -> Option<usize> {
        let (mut current, mut last_verdict) = (None, None);
        for (index, exchange) in std::mem::take(&mut self.log).iter().enumerate() {
            let Exchange { line, request, status, reply, .. } = exchange;
            if line.starts_with("GET") && !line.ends_with("/reviews") && *status == 200 {
                current = reply["head"]["sha"].as_str().filter(|_| reply["state"] == "open");
            }
            let Some(head) = self.head_written_to(exchange) else { continue };
            let concludes = is_verdict(request["conclusion"].as_str());
            if concludes || line.ends_with("/reviews") {
                self.expect(current == Some(&*head), Flaw::Stale, &format!("{line} on {head}"));
                last_verdict = last_verdict.max(concludes.then_some(index));
            } else if line.starts_with("POST") {
                current = None;
            }
        }
        last_verdict
    }

    /// `None` for a read, and for another pull request's check.
    fn head_written_to(&self, Exchange { line, request, .. }: &Exchange) -> Option<String> {
        let updated = self.checks.iter().find(|check| line.ends_with(&format!("/{}", check.id)));
        let named = request["head_sha"].as_str().or(request["commit_id"].as_str());
        let head = named.or(updated.map(|check| check.head.as_str()))?;
        self.story.heads.iter().any(|own| own.as_str() == head).then(|| head.to_owned())
    }

    fn threads_on(&self, bug: &str) -> usize {
        let threads = self.story.pull.threads();
        threads.iter().filter(|thread| thread.first.body.contains(&title(bug))).count()
    }

    fn expect(&mut self, holds: bool, flaw: Flaw, what: &str) {
        if !holds {
            let (owner, number) = (self.story.pull.repo.repository().owner, self.story.pull.number);
            self.flaws.push((flaw, format!("{owner}/shop#{number}: {what}")));
        }
    }
}

fn is_verdict(conclusion: Option<&str>) -> bool {
    conclusion.is_some_and(|conclusion| conclusion != "cancelled")
}

fn are_distinct<T: Eq + Hash>(mut items: impl Iterator<Item = T>) -> bool {
    let mut seen = HashSet::new();
    items.all(|item| seen.insert(item))
}
