//! One pull request from opening to merge, as its author reads it.

use std::collections::HashMap;
use std::fmt::Write;

use insta::assert_snapshot;
use serde_json::json;
use testkit::{FakeGithub, FakePull};

use super::report_with;
use crate::world::fixtures::*;
use crate::world::{Seen, World};

const LEDGER: (&str, &str) = (
    "src/ledger.rs",
    "pub fn total(rows: &[Row]) -> u64 {\n    rows.iter().map(load_amount).sum()\n}\n",
);
const MAIL: (&str, &str) =
    ("src/mail.rs", "pub fn tell(order: &Order) {\n    send(order.email.unwrap());\n}\n");
const SAFE_MAIL: (&str, &str) =
    ("src/mail.rs", "pub fn tell(order: &Order) {\n    order.email.iter().for_each(send);\n}\n");

#[tokio::test]
async fn what_the_author_reads_is_short_calm_and_said_once() {
    let world = World::with("approve = true\nrequest_changes = 'major'\nshow_cost = false").await;
    let pr = world.repo.open_pull([DOUBLE_REFUND, LEDGER]);
    let mut reader =
        Reader { world: &world, pr: &pr, seen: HashMap::new(), heads: vec![], text: String::new() };
    world.model.push(report_with(vec![
        json!({ "path": "src/refund.rs", "evidence": BUG, "title": TITLE }),
        json!({
            "path": LEDGER.0, "evidence": "rows.iter().map(load_amount).sum()", "severity": "minor",
            "category": "performance", "title": "One query for each row",
            "impact": "A total of 1,000 rows makes 1,000 queries.", "fix": "Load the amounts at once.",
        }),
    ]));
    reader.after("opening").await;

    world.model.push(report_with(vec![json!({
        "path": MAIL.0, "evidence": "send(order.email.unwrap());", "title": "A guest's refund panics",
        "impact": "A guest order has no address.", "fix": "Skip the mail when there is none.",
    })]));
    pr.push([FIXED_REFUND, MAIL]);
    reader.after("a push that fixes one and adds another").await;

    let main = world.repo.commit("main", [("NOTES.md", "Notes.\n")]);
    pr.force_push(&world.repo.commit_on(&main, [FIXED_REFUND, LEDGER, MAIL]));
    reader.after("a rebase").await;

    pr.resolve(pr.threads()[1].first.id, FakeGithub::MEMBER);
    reader.after("resolving the minor finding's thread").await;

    pr.push([SAFE_MAIL]);
    reader.after("the last fix").await;
    pr.merge();
    reader.after("the merge").await;

    let name = |text: String, (index, head): (usize, &String)| {
        text.replace(head, &format!("head-{index}"))
    };
    assert_snapshot!("story", reader.heads.iter().enumerate().fold(reader.text, name));
}

/// Notes whatever the App has written or changed since the last look.
struct Reader<'a> {
    world: &'a World,
    pr: &'a FakePull,
    seen: HashMap<String, String>,
    heads: Vec<String>,
    text: String,
}

impl Reader<'_> {
    async fn after(&mut self, step: &str) {
        self.world.run_jobs().await;
        let pr = self.pr;
        self.heads.push(pr.head().short().to_owned());
        self.heads.dedup();
        writeln!(self.text, "======== After {step}, the check is: {}\n", pr.conclusion()).unwrap();
        for (index, review) in pr.reviews().into_iter().enumerate() {
            let text = review.dismissal.unwrap_or(review.body);
            self.read(format!("review {index}, {}", review.state), &text);
        }
        for (index, thread) in pr.threads().into_iter().enumerate() {
            self.read(format!("thread {index}, on {}", thread.place.path), &thread.first.body);
            for (number, reply) in thread.replies.iter().enumerate() {
                self.read(format!("reply {number} in thread {index}"), &reply.body);
            }
        }
        for (index, comment) in pr.bot_comments().into_iter().enumerate() {
            self.read(format!("comment {index}"), &comment.body);
        }
    }

    fn read(&mut self, place: String, body: &str) {
        let visible: Vec<_> = body.lines().filter(|line| !line.starts_with("<!--")).collect();
        let text = visible.join("\n").trim().to_owned();
        match self.seen.insert(place.clone(), text.clone()) {
            Some(before) if before == text => {}
            before => {
                let edited = if before.is_some() { ", edited" } else { "" };
                writeln!(self.text, "---- {place}{edited}\n{text}\n").unwrap();
            }
        }
    }
}
