use tempfile::TempDir;
use testkit::{FakeGithub, ScriptedModel, write_config};

use crate::{plumbline, run};

#[tokio::test]
async fn it_publishes_with_no_database_and_repeats_nothing_when_run_again() {
    let (folder, github, model) =
        (TempDir::new().unwrap(), FakeGithub::start().await, ScriptedModel::start().await);
    let config = write_config(folder.path(), &github, &model, "daily_tokens = 1");
    let pr = github
        .create_repo("acme/shop", [("a.rs", "safe();\n")])
        .open_pull([("a.rs", "risky();\n")]);
    model.always_finds("a.rs", "risky();", "It is risky");
    let once = async |org, repo, number| {
        let arguments = ["review-once", "--org", org, "--repo", repo, "--pr", number];
        run(plumbline(folder.path()).arg("--config").arg(&config).args(arguments)).await
    };

    let first = once("ACME", "Shop", "1").await;
    assert!(first.code == 1 && first.err.contains("`daily_tokens` does not apply"), "{first:#?}");
    pr.push([("b.rs", "more();\n")]);
    assert_eq!(once("acme", "shop", "1").await.code, 1);
    assert_eq!(
        model.requests().pop().unwrap().changed_lines(),
        [("b.rs".into(), "+more();".into())]
    );
    assert_eq!((pr.reviews().len(), pr.bot_comments().len()), (1, 1));
    assert_eq!(pr.check().unwrap().conclusion.as_deref(), Some("failure"));
    assert!(!folder.path().join("work/postgres").exists());

    pr.close();
    for (ran, cause) in [
        (once("acme", "shop", "1").await, "acme/shop#1 is closed"),
        (once("acme", "shop", "9").await, "cannot review acme/shop#9"),
        (once("acme", "blog", "1").await, "cannot open acme/blog"),
        (once("acmee", "shop", "1").await, "did you mean acme?"),
    ] {
        assert!(ran.code == 2 && ran.err.contains(cause), "{ran:#?}");
    }
}
