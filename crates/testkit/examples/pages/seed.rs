//! Fills a workspace with SQL: reviewing 100,000 pull requests would take too long.

use domain::{
    Category, DropReason, Dropped, Entry, FileReport, FileStatus, Finding, FindingId, Ledger,
    Lookup, OrgId, Outcome, Report, ReviewResult, ReviewSettings, Severity, Side, State, Trace,
};
use testkit::TestConsole;

const PROSE: &str = "`refund` calls the gateway before it saves the attempt. After a timeout, the \
                     retry finds no attempt and pays the customer a second time.";

/// Ids in the large organization.
pub struct Seeded {
    pub org: String,
    pub member: String,
    pub review: String,
    pub old_review: String,
    pub huge_review: String,
    pub running_review: String,
}

pub async fn workspace(site: &TestConsole, org: OrgId) -> Seeded {
    let entry =
        |finding| Entry { finding, state: State::Open, posted: true, trace: Trace::default() };
    let ledger = Ledger { entries: (0..3).map(finding).map(entry).collect(), ..Ledger::default() };
    let sql = include_str!("seed.sql")
        .replace(":acme", &format!("'{org}'::uuid"))
        .replace(":ledger", &literal(&ledger))
        .replace(":report", &literal(&report(20, &ledger)));
    site.execute(&sql).await;

    let pick = async |rest: &str| {
        let query = format!("SELECT id::text FROM reviews WHERE org_id = '{org}' {rest} LIMIT 1");
        site.query(&query).await.remove(0)
    };
    let huge_review = pick("AND status = 'passed' ORDER BY id DESC").await;
    let huge = literal(&report(10_000, &ledger));
    site.execute(&format!("UPDATE reviews SET report = {huge} WHERE id = '{huge_review}'")).await;
    site.execute("VACUUM ANALYZE").await;
    Seeded {
        org: org.to_string(),
        member: site
            .query("SELECT id::text FROM users WHERE email = 'dev-2@acme.example'")
            .await
            .remove(0),
        review: pick("AND status = 'blocked' ORDER BY id DESC").await,
        old_review: pick("ORDER BY id DESC OFFSET 90000").await,
        running_review: pick("AND status = 'running'").await,
        huge_review,
    }
}

fn report(files: usize, ledger: &Ledger) -> Report {
    let file = |index| FileReport { path: path(index), status: FileStatus::Reviewed, reason: None };
    let lookup = |index| Lookup { tool: "read_file".into(), subject: path(index) };
    let dropped = |index| Dropped {
        path: Some(path(index)),
        title: "A lock is held too long".into(),
        reason: DropReason::Rejected,
        detail: PROSE.into(),
    };
    let result = ReviewResult {
        summary: PROSE.into(),
        findings: ledger.open().cloned().collect(),
        dropped: (0..2).map(dropped).collect(),
        files: (0..files).map(file).collect(),
        lookups: (0..10).map(lookup).collect(),
        ..ReviewResult::new(Outcome::Complete, None)
    };
    Report::new(result, ledger, &ReviewSettings::default())
}

fn finding(index: usize) -> Finding {
    let (path, evidence) = (path(index), "gateway.refund(order)?;\nattempts.save(order)?;");
    Finding {
        id: FindingId::new(&path, evidence, Category::Bug, 0),
        path,
        line: 12,
        end_line: 13,
        side: Side::New,
        anchor: None,
        severity: Severity::Major,
        category: Category::Bug,
        confidence: 0.9,
        title: "A retry refunds the customer twice".into(),
        evidence: evidence.into(),
        impact: PROSE.into(),
        fix: "Save the attempt first.".into(),
        suggestion: Some("attempts.save(order)?;\ngateway.refund(order)?;".into()),
        grade: None,
        verified: true,
        found_by: Vec::new(),
    }
}

fn path(index: usize) -> String {
    format!("services/payments/src/module_{}/handler_{index}.rs", index / 20)
}

fn literal(value: &impl serde::Serialize) -> String {
    format!("$json${}$json$::json", serde_json::to_string(value).expect("it is plain data"))
}
