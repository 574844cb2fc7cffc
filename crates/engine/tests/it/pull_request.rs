//! A branch under review, whose ledger is carried from one review to the next.

use std::sync::Arc;

use domain::{DropReason, Intent, Ledger, Progress, ReviewResult, ReviewSettings, Usd};
use engine::{Request, Reviewed};
use llm::{Backoff, Client, MemoryJournal, Meter};
use parking_lot::Mutex;
use serde_json::{Value, json};
use testkit::git::GitRepo;
use testkit::{ModelReply, ModelRequest, ScriptedModel};

pub const SUM: &str = "\
pub fn total(items: &[u32]) -> u32 {
    let mut sum = 0;
    for i in 0..=items.len() {
        sum += items[i];
    }
    sum
}
";
pub const LOOP: &str = "for i in 0..=items.len() {";
pub const TITLE: &str = "Loop reads one past the end";

pub struct PullRequest {
    pub git: GitRepo,
    pub model: ScriptedModel,
    pub ledger: Ledger,
    /// Settings by their names.
    pub settings: Value,
    pub intent: Intent,
    /// Whether a writer asked for the review.
    pub asked: bool,
    /// Set to reuse saved calls between reviews.
    pub journal: Option<Arc<MemoryJournal>>,
    /// All that the reviews have told of their progress.
    pub progress: Mutex<Vec<Progress>>,
    client: Client,
}

impl PullRequest {
    /// An empty branch off a base with these files.
    pub async fn on(base: &[(&str, &str)]) -> Self {
        let git = GitRepo::init();
        for (path, content) in base {
            git.write(path, content);
        }
        git.commit("Base");
        git.branch("topic");
        Self {
            git,
            model: ScriptedModel::start().await,
            ledger: Ledger::default(),
            settings: json!({ "model": "local-model" }),
            intent: Intent { title: "Add up the items".into(), ..Intent::default() },
            asked: false,
            journal: None,
            progress: Mutex::default(),
            client: Client::with_backoff(Backoff::immediate()),
        }
    }

    /// A branch that adds `src/sum.rs`.
    pub async fn with_sum() -> Self {
        let pr = Self::on(&[]).await;
        pr.git.write("src/sum.rs", SUM);
        pr
    }

    pub async fn change(&self) -> repo::Change {
        let local = repo::Local::discover(self.git.path()).await.expect("a repository");
        local.change(Some("main"), false).await.expect("a change")
    }

    /// Reviews the work tree. Whatever is open counts as posted at the next review.
    pub async fn review(&mut self) -> ReviewResult {
        self.ledger.mark_posted(|_| true);
        let Reviewed { result, ledger } = self.review_of(self.change().await).await;
        self.ledger = ledger;
        result
    }

    pub async fn review_of(&self, change: repo::Change) -> Reviewed {
        let settings: ReviewSettings =
            serde_json::from_value(self.settings.clone()).expect("valid settings");
        let journal = self.journal.clone().unwrap_or_default();
        let providers = [self.model.provider()];
        let meter = Meter::new(&self.client, &settings, &providers, journal, Usd::ZERO);
        engine::review(Request {
            change,
            head: None,
            settings: &settings,
            ledger: self.ledger.clone(),
            intent: self.intent.clone(),
            lift_size_cap: self.asked,
            rejudge: self.asked,
            meter: &meter.expect("a meter"),
            on_progress: &|progress| self.progress.lock().push(progress),
        })
        .await
    }

    /// From now on each reviewer reports these, and the verifier confirms them.
    pub fn reports(&self, findings: &[Value]) {
        self.reports_and_rules(findings, "confirm", "It does fail.");
    }

    /// From now on each reviewer reports these, and the verifier gives this verdict on all.
    pub fn reports_and_rules(&self, findings: &[Value], verdict: &str, reason: &str) {
        let (report, ruling) = (report(findings), json!({ "verdict": verdict, "reason": reason }));
        self.model.respond_with(move |request| {
            let rule = |id| with(ruling.clone(), json!({ "id": id }));
            let verdicts: Vec<_> = request.labels().into_iter().map(rule).collect();
            Some(match request.offers("report_verdicts") {
                true => ModelReply::call("report_verdicts", json!({ "verdicts": verdicts })),
                false => report.clone(),
            })
        });
    }

    pub fn reviewer_requests(&self) -> Vec<ModelRequest> {
        self.model.requests().into_iter().filter(|it| it.offers("report_findings")).collect()
    }

    pub fn verifier_requests(&self) -> Vec<ModelRequest> {
        self.model.requests().into_iter().filter(|it| it.offers("report_verdicts")).collect()
    }

    /// Every byte that the model was sent.
    pub fn everything_sent(&self) -> String {
        self.model.requests().iter().map(|request| request.body.to_string()).collect()
    }
}

pub fn report(findings: &[Value]) -> ModelReply {
    ModelReply::call("report_findings", json!({ "summary": "Sums.", "findings": findings }))
}

pub fn finding(path: &str, evidence: &str) -> Value {
    json!({
        "path": path, "line": 1, "severity": "major", "category": "bug", "confidence": 0.9,
        "title": TITLE, "evidence": evidence, "impact": "It panics.", "fix": "Stop earlier.",
    })
}

pub fn with(mut object: Value, fields: Value) -> Value {
    for (name, value) in fields.as_object().expect("an object") {
        object[name] = value.clone();
    }
    object
}

/// Lines that all differ, such as `let name_3 = step(3);`.
pub fn numbered(name: &str, lines: usize) -> String {
    (1..=lines).map(|line| format!("let {name}_{line} = step({line});\n")).collect()
}

/// The outcome and its reason, such as `partial timeout`.
pub fn outcome(result: &ReviewResult) -> String {
    let words = [Some(result.outcome.name()), result.outcome.reason()];
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// Each open finding as `path:line`.
pub fn places(result: &ReviewResult) -> Vec<String> {
    result.findings.iter().map(|finding| format!("{}:{}", finding.path, finding.line)).collect()
}

pub fn files(result: &ReviewResult) -> Vec<String> {
    let line = |file: &domain::FileReport| match &file.reason {
        Some(reason) => format!("{} {}: {reason}", file.path, file.status),
        None => format!("{} {}", file.path, file.status),
    };
    result.files.iter().map(line).collect()
}

pub fn dropped(result: &ReviewResult) -> Vec<DropReason> {
    result.dropped.iter().map(|dropped| dropped.reason).collect()
}

/// A fixed seed, so that a failure repeats.
pub fn seeded(cases: u32) -> proptest::test_runner::TestRunner {
    use proptest::test_runner::{Config, RngSeed, TestRunner};
    let rng_seed = RngSeed::Fixed(1);
    TestRunner::new(Config { cases, rng_seed, failure_persistence: None, ..Config::default() })
}
