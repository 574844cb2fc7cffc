//! The main job from end to end: a webhook in, a review and a check out.

mod budgets;
mod commands;
mod conversation;
mod failures;
mod histories;
mod intent;
mod life;
mod other_commands;
mod poll;
mod posting;
mod progress;
mod pushes;
mod races;
mod rules;
mod settings;
mod sharing;
mod skips;
mod story;
mod verdict;
mod webhooks;

use serde_json::{Value, json};
use testkit::ModelReply;

/// A reviewer's report of major bugs, each given as its path, quoted code and title.
fn report(findings: &[(&str, &str, &str)]) -> ModelReply {
    let finding = |(path, evidence, title): &(&str, &str, &str)| json!({ "path": path, "evidence": evidence, "title": title });
    report_with(findings.iter().map(finding).collect())
}

/// The same, with fields that differ from a plain major bug's.
fn report_with(mut findings: Vec<Value>) -> ModelReply {
    let plain = json!({
        "line": 1, "severity": "major", "category": "bug", "confidence": 0.9,
        "impact": "The customer is paid twice.", "fix": "Save the attempt first.",
    });
    for finding in &mut findings {
        for (key, value) in plain.as_object().unwrap() {
            finding.as_object_mut().unwrap().entry(key).or_insert(value.clone());
        }
    }
    ModelReply::call(
        "report_findings",
        json!({ "summary": "Changes refunds.", "findings": findings }),
    )
}

/// What a model takes a comment to mean.
fn means(meaning: &str, paths: &[&str]) -> ModelReply {
    ModelReply::call("report_meaning", json!({ "meaning": meaning, "paths": paths }))
}

fn answer(text: &str, withdraw: bool) -> ModelReply {
    ModelReply::call("report_answer", json!({ "answer": text, "withdraw": withdraw }))
}
