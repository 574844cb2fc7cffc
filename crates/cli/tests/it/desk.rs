//! A developer's repository and home folder, and a scripted model.

use serde_json::json;
use tempfile::TempDir;
use testkit::git::GitRepo;
use testkit::{ModelReply, ScriptedModel};
use tokio::process::Command;

use crate::plumbline;

pub struct Desk {
    pub repo: GitRepo,
    pub model: ScriptedModel,
    pub home: TempDir,
}

impl Desk {
    /// On a branch that has no commit of its own yet.
    pub async fn new() -> Self {
        let (repo, model) = (GitRepo::init(), ScriptedModel::start().await);
        repo.write("src/sum.rs", "fn sum() {\n    for i in 0..n {}\n}\n").commit("Start");
        repo.branch("topic");
        model.always_finds("src/sum.rs", "for i in 0..=n {}", "Loop reads one past the end");
        Self { repo, model, home: TempDir::new().unwrap() }
    }

    pub fn add_bug(&self) {
        self.repo.write("src/sum.rs", "fn sum() {\n    for i in 0..=n {}\n}\n");
    }

    /// Makes the reviewer offer this in place of the bug's line.
    pub fn suggest(&self, suggestion: &str) {
        let finding = json!({
            "path": "src/sum.rs", "line": 2, "severity": "major", "category": "bug",
            "confidence": 0.9, "title": "Loop reads one past the end", "evidence": "for i in 0..=n {}",
            "impact": "It panics on [the last] item.", "fix": "Stop before n.", "suggestion": suggestion,
        });
        let report = json!({ "summary": "Sums.", "findings": [finding] });
        self.model.respond_with(move |request| {
            request
                .offers("report_findings")
                .then(|| ModelReply::call("report_findings", report.clone()))
        });
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.repo.path().join(path)).unwrap()
    }

    /// Run from a subfolder.
    pub fn without_model(&self, arguments: &[&str]) -> Command {
        let mut command = plumbline(self.home.path());
        command.current_dir(self.repo.path().join("src")).args(arguments);
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.without_model(arguments);
        command.env("PLUMBLINE_BASE_URL", self.model.url().as_str()).env("PLUMBLINE_MODEL", "m");
        command
    }

    pub fn review(&self, arguments: &[&str]) -> Command {
        self.command(&[&["review"], arguments].concat())
    }
}
