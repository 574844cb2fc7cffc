use domain::{InstallationId, RepoId, Repository, Rule};
use store::{organizations, repositories, rules};
use tempfile::TempDir;
use testkit::TestDatabase;

use crate::{plumbline, run};

#[tokio::test]
async fn an_operator_lists_edits_and_deletes_rules() {
    let (folder, database) = (TempDir::new().unwrap(), TestDatabase::create().await);
    std::fs::write(folder.path().join("plumbline.toml"), "[database]\nurl_env = 'DB'").unwrap();
    let mut tx = database
        .db()
        .tenant(organizations::ensure(database.db(), "acme").await.unwrap())
        .await
        .unwrap();
    let shop = Repository { id: RepoId(1), owner: "acme".into(), name: "shop".into() };
    repositories::put(&mut tx, InstallationId(1), &[&shop]).await.unwrap();
    for number in 0..60 {
        let rule = Rule::new(&format!("Rule {number}."), ["tests/"]).unwrap();
        rules::add(&mut tx, shop.id, &rule, "ada", "https://github.example/1").await.unwrap();
    }
    tx.commit().await.unwrap();
    let admin = async |words: &[&str]| {
        let mut command = plumbline(folder.path());
        command.env("DB", database.url()).args(["--config", "plumbline.toml", "admin", "rules"]);
        run(command.args(words)).await
    };

    let listed = admin(&["ACME"]).await;
    assert_eq!(listed.out.matches("Taught by ada").count(), 60, "{}", listed.err);
    let id = listed.out.split(' ').next().unwrap();
    let edited = admin(&["acme", "edit", id, "--text", "Be kind."]).await.out;
    assert!(edited.contains("acme/shop  tests/\n  Be kind.\n"), "{edited}");
    assert!(admin(&["acme", "edit", id, "--path", ""]).await.out.contains("all files\n  Be kind."));
    assert!(admin(&["acme", "edit", id, "--path", "[a"]).await.err.contains(".gitignore"));
    assert_eq!(admin(&["acme", "delete", id]).await.out, "Deleted: Be kind.\n");
    assert!(admin(&["acme", "delete", id]).await.err.contains("has no rule"));
    assert!(admin(&["globex"]).await.err.contains("no organization globex"));
}
