//! How an attempt's status and figures are written.
//!
//! Invariant: what is unknown never reads as zero.

use domain::DropReason;
pub use domain::words::grouped;
use store::history::{Attempt, Status};

pub fn label(status: &Status) -> &'static str {
    match status {
        Status::Running => "Running",
        Status::Passed => "Passed",
        Status::Blocked => "Blocked",
        Status::Partial => "Partly read",
        Status::Failed => "Failed",
        Status::Skipped => "Skipped",
        Status::Superseded => "Superseded",
    }
}

pub fn tone(status: &Status) -> &'static str {
    match status {
        Status::Running => "info",
        Status::Passed => "success",
        Status::Partial => "warning",
        Status::Blocked | Status::Failed => "danger",
        Status::Skipped | Status::Superseded => "neutral",
    }
}

pub fn title(attempt: &Attempt) -> &str {
    if attempt.title.is_empty() { "Pull request" } else { &attempt.title }
}

/// Only an attempt that read everything can say that there are none.
pub fn has_count(attempt: &Attempt) -> bool {
    match attempt.status {
        Status::Passed | Status::Blocked => true,
        Status::Running | Status::Superseded => false,
        Status::Partial | Status::Failed | Status::Skipped => attempt.findings > 0,
    }
}

pub fn tokens(attempt: &Attempt) -> String {
    figure(attempt, attempt.tokens.as_ref().map(grouped))
}

pub fn cost(attempt: &Attempt) -> String {
    figure(attempt, attempt.cost_usd.map(|cost| cost.to_string()))
}

fn figure(attempt: &Attempt, known: Option<String>) -> String {
    match known {
        Some(figure) if attempt.estimated => format!("~{figure}"),
        Some(figure) => figure,
        None => "Unknown".to_owned(),
    }
}

pub fn duration(ms: &u64) -> String {
    match ms / 1000 {
        0 => format!("{ms} ms"),
        1..60 => format!("{}.{} s", ms / 1000, ms % 1000 / 100),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
    }
}

pub fn why_dropped(reason: &DropReason) -> &'static str {
    match reason {
        DropReason::Unusable => "Unusable",
        DropReason::QuoteNotFound => "Quoted code not found",
        DropReason::Merged => "Merged with another",
        DropReason::Rejected => "Refuted by the verifier",
        DropReason::LowConfidence => "Low confidence",
        DropReason::TooFewVotes => "Too few votes",
        DropReason::BelowThreshold => "Below the severity threshold",
        DropReason::Suppressed => "Suppressed",
        DropReason::Dismissed => "Dismissed earlier",
    }
}

/// What the model did with a reading tool.
pub fn lookup(tool: &str) -> &str {
    match tool {
        "read_file" => "Read",
        "list_files" => "Listed",
        "search" => "Searched for",
        "outline" => "Outlined",
        "definition" => "Looked up",
        "references" => "Looked for uses of",
        "impact" => "Traced what depends on",
        "history" => "Read the history of",
        other => other,
    }
}

/// Splits text at its pairs of backticks, into plain text and the code that follows it.
pub fn spans(mut text: &str) -> Vec<(&str, &str)> {
    let mut spans = Vec::new();
    while let Some((plain, rest)) = text.split_once('`')
        && let Some((code, rest)) = rest.split_once('`')
    {
        spans.push((plain, code));
        text = rest;
    }
    spans.push((text, ""));
    spans
}
