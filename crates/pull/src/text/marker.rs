//! Hidden markers, by which we know our own comments again.
//!
//! GitHub has no idempotency key, so after a lost reply we look for what we posted. A marker is a
//! comment's first line: no model text comes before it, and cutting a long comment spares it.
//! Only comments by our own App are searched.

use domain::{Finding, FindingId};

pub const OPENING: &str = "<!-- plumbline";
pub const SUMMARY: &str = "<!-- plumbline:summary -->";
const FINDINGS: &str = "<!-- plumbline:findings";

pub fn is_summary(body: &str) -> bool {
    body.starts_with(SUMMARY)
}

pub fn for_findings<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let ids: String = findings.into_iter().map(|finding| format!(" {}", finding.id)).collect();
    format!("{FINDINGS}{ids} -->")
}

/// The findings that a review or an inline comment of ours holds.
pub fn findings_in(body: &str) -> impl Iterator<Item = FindingId> {
    let ids = body.lines().next().and_then(|first| first.strip_prefix(FINDINGS));
    ids.unwrap_or_default().split_whitespace().filter_map(FindingId::parse)
}
