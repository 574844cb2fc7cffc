//! The whole way in a real browser. `journey.mjs` drives it, and asks here for the rest.

use std::fs;
use std::process::Stdio;

use tempfile::TempDir;
use testkit::{FakeGithub, SavedMail, ScriptedModel};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use crate::plumbline;
use crate::server::Server;
use crate::workspace::code_for;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../testkit/tools/journey.mjs");
const TITLE: &str = "Refund without waiting for the ledger";
const BEFORE: &str = "fn refund(order: &Order) {\n    ledger.save(order);\n    pay(order);\n}\n";
const AFTER: &str = "fn refund(order: &Order) {\n    pay_now(order);\n    ledger.save(order);\n}\n";

/// With `SCREENSHOTS` set to a folder, each page is also saved there.
#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_customer_gets_from_signing_up_to_a_review_and_every_page_is_accessible() {
    let (github, model) = (FakeGithub::start().await, ScriptedModel::start().await);
    model.always_finds("src/refund.rs", "pay_now(order);", "A retry refunds twice");
    github.add_person("ada", "ada@example.com");
    github.set_role("acme", "ada", "admin");
    let repo = github.create_repo_without_app("acme/shop", [("src/refund.rs", BEFORE)]);
    let home = TempDir::new().unwrap();
    let allowed = "[workspace]\nallowed_provider_hosts = ['127.0.0.1']";
    let config = testkit::write_workspace_config(home.path(), &github, allowed);
    let mut server = Server::start(plumbline(home.path()).arg("--config").arg(config).arg("up"));

    let mut script = Command::new("node");
    script.args([SCRIPT, &format!("http{}", server.says("    http").await), model.url().as_str()]);
    let script = script.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut script = script.spawn().unwrap();
    let mut requests = BufReader::new(script.stdout.take().unwrap()).lines();
    let mut pull = None;
    while let Some(request) = requests.next_line().await.unwrap() {
        let answer = match request.split_once(' ').unwrap() {
            ("mail", address) => {
                let file = server.says(&format!("Mail for {address} is saved in")).await;
                SavedMail::parse(&fs::read_to_string(file).unwrap()).link().to_owned()
            }
            ("code", key) => code_for(key),
            ("open", "a pull request") => {
                // On loopback the App has no webhook, so this waits for the poll.
                let asked = model.requests().len();
                model.hold();
                pull = Some(repo.new_pull().title(TITLE).open([("src/refund.rs", AFTER)]));
                model.arrived(asked + 1).await;
                TITLE.to_owned()
            }
            ("let", "the model answer") => {
                model.release();
                String::new()
            }
            _ => panic!("the script asked for: {request}"),
        };
        let answers = script.stdin.as_mut().unwrap();
        answers.write_all(format!("{answer}\n").as_bytes()).await.unwrap();
    }
    server.stop().await;

    assert!(script.wait().await.unwrap().success());
    let pull = pull.unwrap();
    assert_eq!(
        (pull.check().unwrap().conclusion.unwrap(), pull.threads().len()),
        ("failure".into(), 1)
    );
    assert!(model.requests().iter().any(|one| one.body.to_string().contains("never move twice")));
}
