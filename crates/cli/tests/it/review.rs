use std::fs;

use insta::assert_snapshot;
use serde_json::json;
use tempfile::TempDir;
use testkit::git::GitRepo;
use testkit::{ModelReply, ScriptedModel};
use tokio::process::Command;

use crate::{plumbline, run};

struct Desk {
    repo: GitRepo,
    model: ScriptedModel,
    home: TempDir,
}

impl Desk {
    /// On a branch that has no commit of its own yet.
    async fn new() -> Self {
        let (repo, model) = (GitRepo::init(), ScriptedModel::start().await);
        repo.write("src/sum.rs", "fn sum() {\n    for i in 0..n {}\n}\n").commit("Start");
        repo.branch("topic");
        model.always_finds("src/sum.rs", "for i in 0..=n {}", "Loop reads one past the end");
        Self { repo, model, home: TempDir::new().unwrap() }
    }

    fn add_bug(&self) {
        self.repo.write("src/sum.rs", "fn sum() {\n    for i in 0..=n {}\n}\n");
    }

    fn without_model(&self, arguments: &[&str]) -> Command {
        let mut command = plumbline(self.home.path());
        command.current_dir(self.repo.path().join("src")).arg("review").args(arguments);
        command
    }

    fn review(&self, arguments: &[&str]) -> Command {
        let mut command = self.without_model(arguments);
        command.env("PLUMBLINE_BASE_URL", self.model.url().as_str()).env("PLUMBLINE_MODEL", "m");
        command
    }
}

#[tokio::test]
async fn a_blocking_finding_is_shown_with_its_code_and_exits_1() {
    let desk = Desk::new().await;
    desk.repo.switch("main").write(".plumbline.toml", "show_cost = false").commit("Settings");
    desk.repo.switch("topic");
    desk.add_bug();
    desk.repo.write(".env", "TOKEN=hunter2hunter2\n");
    let ran = run(&mut desk.review(&[])).await;

    assert_eq!(ran.code, 1, "{ran:#?}");
    assert_snapshot!(ran.out, @r"
    major[bug]: Loop reads one past the end
        --> src/sum.rs:2
        2 |     for i in 0..=n {}
    Callers get a wrong result.
    Handle that case.

    set-aside: .env (may hold credentials)
    Complete (files read: 1 of 2; findings: 1).
    ");
    assert!(
        desk.model.requests().iter().all(|request| !request.body.to_string().contains("hunter2"))
    );
}

#[tokio::test]
async fn json_holds_the_documented_fields() {
    let desk = Desk::new().await;
    desk.add_bug();
    let head = desk.repo.commit("Add the bug");
    let result = run(&mut desk.review(&["--base", "main", "--json"])).await.json();

    let facts = [
        "/version",
        "/outcome",
        "/head",
        "/tier",
        "/findings/0/line",
        "/findings/0/severity",
        "/dropped",
        "/files",
    ];
    let files = json!([{ "path": "src/sum.rs", "status": "reviewed", "reason": null }]);
    assert_eq!(
        json!(facts.map(|pointer| result.pointer(pointer))),
        json!([1, "complete", head, "B", 2, "major", [], files])
    );
    assert_eq!(
        (&result["usage"]["calls"], &result["usage"]["cost_usd"]),
        (&json!(2), &json!(null))
    );
    assert!(result["timings"]["total_ms"].is_u64());
}

#[tokio::test]
async fn staged_leaves_out_what_is_not_in_the_index() {
    let desk = Desk::new().await;
    desk.repo.write("notes.md", "Staged.\n").git(&["add", "notes.md"]);
    desk.add_bug();
    let ran = run(&mut desk.review(&["--staged", "--json"])).await;
    assert_eq!((ran.code, &ran.json()["files"][0]["path"]), (0, &json!("notes.md")));
}

#[tokio::test]
async fn gits_display_settings_change_nothing() {
    let desk = Desk::new().await;
    desk.add_bug();
    desk.repo.write("é.rs", "new();\n");
    run(&mut desk.review(&[])).await;
    let display = "[diff]\nnoprefix = true\ncontext = 0\nalgorithm = patience\nrelative = true\nexternal = false\n\
                   [color]\nui = always\n[core]\nquotePath = true\nabbrev = 4\n[status]\nshowUntrackedFiles = no\n";
    fs::write(desk.home.path().join(".gitconfig"), display).unwrap();
    run(&mut desk.review(&[])).await;

    let requests = desk.model.requests();
    assert_eq!((requests.len(), &requests[0].body), (4, &requests[2].body));
}

#[tokio::test]
async fn nothing_to_review_and_a_dry_run_exit_0_and_call_no_model() {
    let desk = Desk::new().await;
    let ran = run(&mut desk.review(&["--json"])).await;
    assert_eq!((ran.code, &ran.json()["reason"]), (0, &json!("no_changes")));
    desk.add_bug();
    let ran = run(&mut desk.review(&["--json", "--dry-run"])).await;
    assert_eq!((ran.code, &ran.json()["reason"]), (0, &json!("dry_run")));
    assert!(desk.model.requests().is_empty());
}

#[tokio::test]
async fn trouble_exits_2_and_names_the_cause() {
    let desk = Desk::new().await;
    desk.add_bug();
    desk.model.respond_with(|_| Some(ModelReply::text("No.")));
    let mut outside = desk.review(&[]);
    outside.current_dir(desk.home.path());
    for (mut command, cause) in [
        (desk.review(&[]), "Failed."),
        (desk.review(&["--base", "nowhere"]), "nowhere"),
        (desk.review(&["--provider", "anthropic"]), "ANTHROPIC_API_KEY is not set"),
        (desk.review(&["--provider", "antropic"]), "neither a provider"),
        (outside, "not in a git work tree"),
    ] {
        let ran = run(&mut command).await;
        assert!(ran.code == 2 && (ran.out.contains(cause) || ran.err.contains(cause)), "{ran:#?}");
    }
}

#[tokio::test]
async fn model_text_and_file_names_cannot_steer_the_terminal() {
    let desk = Desk::new().await;
    desk.repo.write("\u{1b}[2J.rs", "clear();\n");
    desk.model.always_finds("\u{1b}[2J.rs", "clear();", "\u{1b}]0;owned\u{7}");
    let ran = run(&mut desk.review(&[])).await;
    assert!(ran.code == 1 && !ran.out.contains(['\u{1b}', '\u{7}']), "{ran:#?}");
}

#[tokio::test]
async fn variables_come_before_the_users_config_file_and_a_key_stays_with_its_address() {
    let (desk, other) = (Desk::new().await, ScriptedModel::start().await);
    desk.add_bug();
    let folder = desk.home.path().join(".config/plumbline");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("key"), "from-the-file\r\n").unwrap();
    fs::write(folder.join("persona.md"), "\u{feff}You are terse.\r\n").unwrap();
    let provider =
        format!("kind = 'openai-compatible'\nbase_url = '{}'\napi_key_file = 'key'", other.url());
    let review = "provider = 'own'\nmodel = 'own-model'\nprompt.system_file = 'persona.md'";
    fs::write(
        folder.join("config.toml"),
        format!("[provider.own]\n{provider}\n[review]\n{review}"),
    )
    .unwrap();

    run(desk.without_model(&[]).env("PLUMBLINE_API_KEY", "from-the-variable")).await;
    run(desk.review(&["--model", "flagged"]).env("PLUMBLINE_API_KEY", "from-the-variable")).await;
    let asked = [&other, &desk.model].map(|model| {
        let request = model.requests().remove(0);
        assert!(request.system().starts_with("You are terse.\n"));
        format!("{} {}", request.body["model"], request.headers["authorization"].to_str().unwrap())
    });
    assert_eq!(
        asked,
        [r#""own-model" Bearer from-the-file"#, r#""flagged" Bearer from-the-variable"#]
    );
}

#[tokio::test]
async fn a_well_known_key_variable_chooses_its_provider() {
    let desk = Desk::new().await;
    desk.add_bug();
    let ran =
        run(desk.without_model(&["--dry-run", "--json"]).env("DEEPSEEK_API_KEY", "unused")).await;
    let usage = &ran.json()["usage"];
    assert!(usage["models"][0].as_str().unwrap().starts_with("deepseek"), "{usage}");
    assert!(usage["cost_usd"].as_f64().unwrap() > 0.0);
}
