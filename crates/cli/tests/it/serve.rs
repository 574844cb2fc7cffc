use serde_json::json;
use tempfile::TempDir;
use testkit::{ACME_SECRET, FakeGithub, ScriptedModel, write_config};

use crate::server::Server;
use crate::{plumbline, run};

const SERVE: [&str; 3] = ["--config", "plumbline.toml", "serve"];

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
    let mut first = Server::start(plumbline(folder.path()).args(SERVE));
    let url = first.url().await + "/webhooks/github";
    let opened = github.take_webhooks().pop().unwrap();
    assert_eq!(opened.deliver(&url, ACME_SECRET).await.unwrap(), 202);
    model.arrived(1).await;
    assert!(audit().await.out.ends_with("automatic  running\n"));
    first.child.kill().await.unwrap();

    model.release();
    let mut second = Server::start(plumbline(folder.path()).args(SERVE));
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

    second.stop().await;
    let listed = audit().await.out;
    assert!(
        listed.ends_with(&format!("acme/shop#1  {}  automatic  reviewed\n", pr.head().short())),
        "{listed}"
    );
}
