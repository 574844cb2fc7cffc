use domain::settings::{FailAt, OnSkip};
use domain::verdict::Conclusion::*;
use domain::verdict::Gate;
use domain::{Category, FailureKind, Finding, FindingId, Outcome, Severity, Side, SkipKind};

const GATE: Gate = Gate { fail_at: FailAt::Major, on_skip: OnSkip::Auto };

/// Complete, partial, failed, superseded, and skipped by the team, the account and the author.
fn outcomes() -> [Outcome; 7] {
    let failure = FailureKind::Timeout.because("");
    let skip = |kind: SkipKind| Outcome::Skipped(kind.because(""));
    [
        Outcome::Complete,
        Outcome::Partial(failure.clone()),
        Outcome::Failed(failure),
        Outcome::Superseded,
        skip(SkipKind::Draft),
        skip(SkipKind::NotSetUp),
        skip(SkipKind::Fork),
    ]
}

fn finding(severity: Severity) -> Finding {
    Finding {
        id: FindingId::new("a.rs", "x", Category::Bug, 0),
        path: "a.rs".into(),
        line: 1,
        end_line: 1,
        side: Side::New,
        anchor: None,
        severity,
        category: Category::Bug,
        confidence: 1.0,
        title: "Title".into(),
        evidence: "x".into(),
        impact: String::new(),
        fix: String::new(),
        suggestion: None,
        verified: true,
        found_by: Vec::new(),
    }
}

#[test]
fn only_a_complete_review_is_green() {
    let minor = finding(Severity::Minor);
    assert_eq!(
        outcomes().map(|outcome| GATE.conclude(&outcome, [&minor], false)),
        [Success, ActionRequired, Failure, Cancelled, Neutral, Neutral, ActionRequired]
    );
}

#[test]
fn on_skip_moves_only_the_skips_that_the_team_did_not_choose() {
    let skips =
        |on_skip| outcomes().map(|outcome| Gate { on_skip, ..GATE }.conclude(&outcome, [], false));
    assert_eq!(skips(OnSkip::Block)[4..], [Neutral, ActionRequired, ActionRequired]);
    assert_eq!(
        skips(OnSkip::Neutral)[1..],
        [ActionRequired, Failure, Cancelled, Neutral, Neutral, Neutral]
    );
}

#[test]
fn a_waiver_excuses_unread_code_and_never_a_finding() {
    let major = finding(Severity::Major);
    assert_eq!(
        outcomes().map(|outcome| GATE.conclude(&outcome, [], true)),
        [Success, Neutral, Neutral, Cancelled, Neutral, Neutral, Neutral]
    );
    assert_eq!(
        outcomes().map(|outcome| GATE.conclude(&outcome, [&major], true)),
        [Failure, Failure, Failure, Cancelled, Failure, Failure, Failure]
    );
}

#[test]
fn with_fail_at_never_nothing_blocks() {
    let (gate, critical) = (Gate { fail_at: FailAt::Never, ..GATE }, finding(Severity::Critical));
    assert_eq!(
        outcomes().map(|outcome| gate.conclude(&outcome, [&critical], false)),
        [Success, Neutral, Neutral, Cancelled, Neutral, Neutral, Neutral]
    );
}
