//! A review as a compiler would tell it: each finding with its code, then the verdict.

use annotate_snippets::{AnnotationKind, Level, Patch, Renderer, Snippet};
use anstyle::Style;
use domain::words::count;
use domain::{FileStatus, Finding, Outcome, ReviewResult, Severity, Side, SkipKind};

use super::plain;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
/// Past this, files are only counted. `--json` has them all.
const MAX_FILES_NAMED: usize = 20;

/// With colors, for [`super::print`] to keep or strip.
pub fn describe(result: &ReviewResult, show_cost: bool) -> String {
    let mut lines: Vec<_> = result.findings.iter().map(|it| finding(it) + "\n").collect();
    lines.extend([FileStatus::SetAside, FileStatus::Unread].map(|it| files(result, it)).concat());
    lines.extend(result.remarks().map(|remark| plain(&remark)));
    lines.push(format!("{BOLD}{}{BOLD:#}", plain(&verdict(result))));
    if show_cost && !result.usage.is_nothing() {
        lines.push(format!("{DIM}{}{DIM:#}", plain(&result.usage.to_string())));
    }
    lines.join("\n")
}

fn finding(finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Critical | Severity::Major => Level::ERROR,
        Severity::Minor => Level::WARNING,
        Severity::Info => Level::INFO,
    };
    let (code, first) = (plain(&finding.evidence), finding.line as usize);
    let quoted = code.len() - code.trim_start().len()..code.len();
    let label = (finding.side == Side::Old).then_some("removed");
    let snippet = Snippet::source(&code).path(plain(&finding.path)).line_start(first).fold(false);
    let notes = [("impact", &finding.impact), ("fix", &finding.fix)];
    let notes = notes.into_iter().filter(|(_, text)| !text.is_empty());
    let unverified = (!finding.verified).then(|| Level::NOTE.message("not verified"));

    let mut report = vec![
        (level.with_name(finding.severity.to_string()).primary_title(plain(&finding.title)))
            .id(finding.category.to_string())
            .element(snippet.annotation(AnnotationKind::Primary.span(quoted).label(label)))
            .elements(notes.map(|(name, text)| Level::NOTE.with_name(name).message(plain(text))))
            .elements(unverified),
    ];
    if let Some(suggestion) = &finding.suggestion {
        let patch = Patch::new(0..code.len(), plain(suggestion.trim_end_matches('\n')));
        let snippet = Snippet::source(&code).line_start(first).patch(patch);
        report.push(Level::HELP.secondary_title("replace it with this").element(snippet));
    }
    Renderer::styled().render(&report)
}

fn files(result: &ReviewResult, status: FileStatus) -> Vec<String> {
    let named = result.files_with(status).take(MAX_FILES_NAMED).map(|file| {
        let reason = file.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        plain(&format!("{status}: {}{reason}", file.path))
    });
    let more = result.files_with(status).count().saturating_sub(MAX_FILES_NAMED);
    named.chain((more > 0).then(|| format!("{status}: {more} more"))).collect()
}

fn verdict(result: &ReviewResult) -> String {
    let carried = match result.files_with(FileStatus::Carried).count() {
        0 => String::new(),
        carried => format!(" ({carried} as last time)"),
    };
    let counts = format!(
        "{}; {} of {} read{carried}",
        count(result.findings.len(), "finding"),
        result.files_read(),
        count(result.files.len(), "file"),
    );
    let tier = result.tier.map(|tier| format!(", tier {tier}")).unwrap_or_default();
    match &result.outcome {
        Outcome::Complete => format!("Complete{tier}: {counts}."),
        Outcome::Partial(failure) => format!("Partial: {counts}. {failure}"),
        Outcome::Failed(failure) => format!("Failed. {failure}"),
        Outcome::Skipped(skip) if skip.reason == SkipKind::DryRun => skip.message.clone(),
        Outcome::Skipped(skip) => format!("Skipped. {}", skip.message),
        Outcome::Superseded => {
            "Superseded: the pull request changed meanwhile. Run it again.".into()
        }
    }
}
