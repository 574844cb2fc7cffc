use std::path::Path;
use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::{ACME_SECRET, FakeGithub, ScriptedModel, soon, write_config};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStderr};

use crate::{plumbline, run};

struct Server {
    child: Child,
    log: Lines<BufReader<ChildStderr>>,
    lines: Vec<Value>,
}

impl Server {
    fn start(folder: &Path) -> Self {
        let mut command = plumbline(folder);
        let mut child = command
            .args(["--config", "plumbline.toml", "serve"])
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let log = BufReader::new(child.stderr.take().unwrap()).lines();
        Self { child, log, lines: Vec::new() }
    }

    /// Reads the log up to the next line with this message. Every line must be JSON.
    async fn logs(&mut self, message: &str) -> Value {
        loop {
            let text = soon(self.log.next_line()).await.unwrap().unwrap();
            let line: Value = serde_json::from_str(&text).unwrap_or_else(|_| panic!("{text}"));
            self.lines.push(line.clone());
            if line["message"] == message {
                return line;
            }
        }
    }
}

#[tokio::test]
async fn an_acknowledged_webhook_survives_kill_9_on_the_private_postgres() {
    let (folder, github, model) =
        (TempDir::new().unwrap(), FakeGithub::start().await, ScriptedModel::start().await);
    write_config(folder.path(), &github, &model, "");
    let audit =
        async || run(plumbline(folder.path()).args(["--config", "plumbline.toml", "audit"])).await;
    assert!(audit().await.err.contains("there is no database"));

    let pr = github
        .create_repo("acme/shop", [("a.rs", "safe();\n")])
        .open_pull([("a.rs", "risky();\n")]);
    model.always_finds("a.rs", "risky();", "It is risky");
    model.hold();
    let mut first = Server::start(folder.path());
    let url = format!(
        "http://{}/webhooks/github",
        first.logs("listening").await["address"].as_str().unwrap()
    );
    let opened = github.take_webhooks().pop().unwrap();
    assert_eq!(opened.deliver(&url, ACME_SECRET).await.unwrap(), 202);
    model.arrived(1).await;
    assert!(audit().await.out.ends_with("automatic  running\n"));
    first.child.kill().await.unwrap();

    model.release();
    let mut second = Server::start(folder.path());
    second.logs("ended an attempt").await;
    assert_eq!((pr.threads().len(), pr.bot_comments().len()), (1, 1));
    assert_eq!(pr.check().unwrap().conclusion.as_deref(), Some("failure"));
    let of_the_review =
        second.lines.iter().skip_while(|line| line["message"] != "started an attempt");
    for line in of_the_review.filter(|line| line["message"] != "listening") {
        assert_eq!(
            json!([line["org"], line["repo"], line["pull"]]),
            json!(["acme", "shop", 1]),
            "{line}"
        );
    }

    kill(Pid::from_raw(second.child.id().unwrap().cast_signed()), Signal::SIGTERM).unwrap();
    assert!(soon(second.child.wait()).await.unwrap().success());
    let listed = audit().await.out;
    assert!(
        listed.ends_with(&format!("acme/shop#1  {}  automatic  reviewed\n", pr.head().short())),
        "{listed}"
    );
}
