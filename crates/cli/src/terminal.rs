//! Prints a review for a person or a program.
//!
//! Invariant: code and model text cannot send escape sequences to the terminal.

use std::io::{self, Write};
use std::process::ExitCode;

use domain::verdict::Gate;
use domain::{Finding, Outcome, ReviewResult, SkipKind};

use crate::TROUBLE;

/// Prints the result, and returns 0 when nothing blocks, 1 for a blocking finding, and 2 when code
/// went unread.
pub fn conclude(
    result: &ReviewResult,
    gate: Gate,
    json: bool,
    show_cost: bool,
) -> anyhow::Result<ExitCode> {
    print(&if json {
        serde_json::to_string_pretty(result)?
    } else {
        plain(&describe(result, show_cost))
    })?;
    Ok(match &result.outcome {
        Outcome::Partial(_) | Outcome::Failed(_) | Outcome::Superseded => TROUBLE.into(),
        _ if result.findings.iter().any(|finding| gate.is_blocking(finding)) => ExitCode::FAILURE,
        Outcome::Skipped(_) if gate.conclude(&result.outcome, [], false).blocks() => TROUBLE.into(),
        Outcome::Complete | Outcome::Skipped(_) => ExitCode::SUCCESS,
    })
}

/// A line on standard output. A reader that has seen enough, such as `head`, is no error.
pub fn print(text: &str) -> io::Result<()> {
    match writeln!(io::stdout().lock(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

pub fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

fn describe(result: &ReviewResult, show_cost: bool) -> String {
    let mut lines: Vec<_> = result.findings.iter().map(finding).collect();
    for file in result.files.iter().filter(|file| !file.status.is_read()) {
        lines.push(format!(
            "{}: {} ({})",
            file.status,
            file.path,
            file.reason.as_deref().unwrap_or_default()
        ));
    }
    lines.extend(result.remarks());
    lines.push(verdict(result));
    if show_cost && !result.usage.is_nothing() {
        lines.push(result.usage.to_string());
    }
    lines.join("\n")
}

fn finding(finding: &Finding) -> String {
    let Finding { severity, category, title, path, line, impact, fix, .. } = finding;
    let code = (*line..).zip(finding.evidence.lines());
    let code: String = code.map(|(number, text)| format!("{number:>5} | {text}\n")).collect();
    format!("{severity}[{category}]: {title}\n    --> {path}:{line}\n{code}{impact}\n{fix}\n")
}

fn verdict(result: &ReviewResult) -> String {
    let (read, all) = (result.files_read(), result.files.len());
    let counts = format!("files read: {read} of {all}; findings: {}", result.findings.len());
    match &result.outcome {
        Outcome::Complete => format!("Complete ({counts})."),
        Outcome::Partial(failure) => format!("Partial ({counts}). {failure}"),
        Outcome::Failed(failure) => format!("Failed. {failure}"),
        Outcome::Skipped(skip) if skip.reason == SkipKind::DryRun => skip.message.clone(),
        Outcome::Skipped(skip) => format!("Skipped. {}", skip.message),
        Outcome::Superseded => {
            "Superseded: the pull request changed meanwhile. Run it again.".into()
        }
    }
}
