//! A review as a SARIF 2.1.0 log, for code scanning and editors.
//!
//! Invariant: a review that left code unread is an unsuccessful run, and never a clean one.

use std::collections::BTreeSet;

use domain::{Finding, Outcome, ReviewResult, Severity, Side, SkipKind};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const NOT_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(result: &ReviewResult) -> Value {
    let rules: BTreeSet<_> = result.findings.iter().map(|it| it.category.to_string()).collect();
    let rule = |id| json!({ "id": id, "shortDescription": { "text": format!("A {id} finding") } });
    let has_nothing_to_read = [SkipKind::NoChanges, SkipKind::AllPathsExcluded]
        .into_iter()
        .any(|kind| result.outcome.is_skipped_for(kind));
    let is_whole = result.outcome == Outcome::Complete || has_nothing_to_read;
    let level = if is_whole { "note" } else { "error" };
    let said = result.outcome.message().map(str::to_owned).into_iter().chain(result.remarks());
    let said = said.map(|text| json!({ "level": level, "message": { "text": text } }));
    let run = json!({
        "tool": { "driver": {
            "name": "Plumbline",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": Vec::from_iter(rules.iter().map(rule)),
        } },
        "invocations": [{
            "executionSuccessful": is_whole,
            "toolExecutionNotifications": Vec::from_iter(said),
        }],
        "results": Vec::from_iter(result.findings.iter().map(finding)),
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    })
}

fn finding(finding: &Finding) -> Value {
    let Finding { id, severity, confidence, title, impact, fix, .. } = finding;
    let file = json!({
        "uri": utf8_percent_encode(&finding.path, NOT_IN_A_PATH).to_string(),
        "uriBaseId": "%SRCROOT%",
    });
    // Removed code has no line in the file as it is now.
    let (region, removed) = match finding.side {
        Side::New => (json!({ "startLine": finding.line, "endLine": finding.end_line }), ""),
        Side::Old => (json!({ "startLine": 1 }), " (in code that was removed)"),
    };
    // Square brackets make links in a SARIF message.
    let text =
        format!("{title}{removed}\n\n{impact}\n\n{fix}").replace('[', "\\[").replace(']', "\\]");
    let mut result = json!({
        "ruleId": finding.category,
        "level": match severity {
            Severity::Critical | Severity::Major => "error",
            Severity::Minor => "warning",
            Severity::Info => "note",
        },
        "message": { "text": text.trim_end() },
        "locations": [{ "physicalLocation": { "artifactLocation": file, "region": region } }],
        "partialFingerprints": { "plumbline/v1": id },
        "properties": { "severity": severity, "confidence": confidence },
    });
    if let Some(suggestion) = &finding.suggestion {
        let text = suggestion.trim_end_matches('\n');
        let replacement = json!({ "deletedRegion": region, "insertedContent": { "text": text } });
        let change = json!({ "artifactLocation": file, "replacements": [replacement] });
        result["fixes"] = json!([{ "artifactChanges": [change] }]);
    }
    result
}
