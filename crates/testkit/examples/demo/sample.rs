//! The sample repository, its pull request, and what the scripted model says of it.

use domain::Sha;
use serde_json::{Value, json};
use testkit::{FakeGithub, FakePull, FakeRepo, ModelReply, ModelRequest};

pub const OWNER: &str = FakeGithub::MEMBER;
pub const ORGANIZATION: &str = "acme";
pub const REPOSITORY: &str = "acme/shop";
pub const TITLE: &str = "Keep the gateway's receipt with each refund";
pub const DESCRIPTION: &str = "Support looks refunds up by receipt, so the ledger now stores the one that the gateway returns.";
pub const PATH: &str = "shop/refunds.py";

pub const BEFORE: &str = r#"from shop import gateway, ledger


def refund(order, amount):
    """Pays the customer back. Safe to call again."""
    if ledger.has_refund(order.id):
        return
    ledger.record_refund(order.id, amount)
    gateway.refund(order.charge, amount)
"#;

const OPENED: &str = r#"from shop import gateway, ledger


def refund(order, amount):
    """Pays the customer back. Safe to call again."""
    if ledger.has_refund(order.id):
        return
    receipt = gateway.refund(order.charge, amount)
    ledger.record_refund(order.id, amount, receipt.id)
"#;
const BUG: &str = "    receipt = gateway.refund(order.charge, amount)";
const FIX: &str = "    receipt = gateway.refund(order.charge, amount, idempotency_key=order.id)";

const JOBS: &str = r#"from shop import gateway, queue, refunds


@queue.job(retry_on=gateway.Timeout, attempts=5)
def refund_order(order):
    refunds.refund(order, order.total)
"#;

const GATEWAY: &str = r#"from shop import http


class Timeout(Exception):
    """No answer came. The request may or may not have been carried out."""


def refund(charge, amount, idempotency_key=None):
    """Requests that share an idempotency key are carried out once."""
    body = {"charge": charge, "amount": amount}
    return http.post("/refunds", body, idempotency_key, on_timeout=Timeout)
"#;

const LEDGER: &str = r#"from shop import db


def has_refund(order_id):
    return db.exists("refunds", order_id=order_id)


def record_refund(order_id, amount, receipt_id=None):
    db.insert("refunds", order_id=order_id, amount=amount, receipt_id=receipt_id)
"#;

pub const FILES: [(&str, &str); 4] = [
    (PATH, BEFORE),
    ("shop/jobs.py", JOBS),
    ("shop/gateway.py", GATEWAY),
    ("shop/ledger.py", LEDGER),
];

pub struct Pull {
    pub on_github: FakePull,
    first_commit: Sha,
}

impl Pull {
    pub fn open(repo: &FakeRepo) -> Self {
        let on_github = repo.new_pull().title(TITLE).body(DESCRIPTION).open([(PATH, OPENED)]);
        Self { first_commit: on_github.head(), on_github }
    }

    pub fn is_fixed(&self) -> bool {
        self.on_github.head() != self.first_commit
    }

    pub fn push_fix(&self) {
        if !self.is_fixed() {
            self.on_github.push([(PATH, fixed())]);
        }
    }

    /// The changed file as it is in one of the pull request's commits.
    pub fn file_at(&self, commit: &Sha) -> String {
        if *commit == self.first_commit { OPENED.to_owned() } else { fixed() }
    }
}

fn fixed() -> String {
    OPENED.replace(BUG, FIX)
}

/// A reviewer's part: it reads around the change, then reports. The verifier's is the stand-in's own.
pub fn script(request: &ModelRequest) -> Option<ModelReply> {
    let read = |path| ("read_file".to_owned(), json!({ "path": path }));
    let search = ("search".to_owned(), json!({ "pattern": r"refunds\.refund\(", "path": "shop" }));
    request.offers("report_findings").then(|| match request.tool_results()[..] {
        [] => ModelReply::Calls(vec![read(PATH), search]),
        [_, _] => ModelReply::Calls(vec![read("shop/jobs.py"), read("shop/gateway.py")]),
        [file, ..] => ModelReply::call("report_findings", report(file.contains(BUG))),
    })
}

fn report(has_bug: bool) -> Value {
    let double_refund = json!({
        "path": PATH, "line": 8, "severity": "major", "category": "bug", "confidence": 0.92,
        "title": "A retry refunds the customer twice", "evidence": BUG, "suggestion": FIX,
        "impact": "`refund` now calls the gateway before it writes to the ledger. If the gateway pays \
                   and then times out, the retry in `shop/jobs.py:4` finds no refund and pays again, \
                   up to five times.",
        "fix": "Pass an idempotency key, so that the gateway carries the refund out once.",
    });
    // Too unsure to be posted, so that the console has something dropped to show.
    let guess = json!({
        "path": PATH, "line": 9, "severity": "minor", "category": "bug", "confidence": 0.3,
        "title": "The receipt might have no id",
        "evidence": "    ledger.record_refund(order.id, amount, receipt.id)",
        "impact": "The ledger would hold no receipt.", "fix": "Check the receipt first.",
    });
    let findings = if has_bug { vec![double_refund, guess] } else { Vec::new() };
    json!({ "summary": "Stores the gateway's receipt with each refund.", "findings": findings })
}
