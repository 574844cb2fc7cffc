//! Inputs, permissions, and what the runner is told.

use serde_json::json;
use testkit::ModelReply;

use super::*;

#[tokio::test]
async fn inputs_override_the_repository_file() {
    let job = Job::start().await;
    let file = "model = 'other'\nfail_at = 'critical'\nlanguage = 'German'\nskip_draft = true\n";
    job.repo.commit("main", [(".plumbline.toml", file)]);
    job.repo.new_pull().draft().open([RISKY]);
    let ran = job.with("fail-at", "Major").with("settings", "skip_draft = false\r\n").run().await;

    let request = &job.model.requests()[0];
    assert_eq!(
        (&*ran.brief(), &request.body["model"]),
        ("0 complete failure", &json!(ScriptedModel::ID))
    );
    assert!(request.system().contains("German"));
}

#[tokio::test]
async fn a_wrong_input_or_event_is_one_line_that_names_it() {
    let job = Job::start().await;
    job.repo.open_pull([RISKY]);
    let event = job.event();
    for (job, cause) in [
        (job.with("provider", "antropic"), "did you mean anthropic?"),
        (job.with("provider", "openai").with("api-key", ""), "the input `api-key` is empty"),
        (job.with("max-cost-usd", "five"), "`max-cost-usd` is not a number"),
        (job.with("strategy", "duo"), "strategy"),
        (job.with("settings", "\nskip_drafts = false"), "did you mean"),
        (job.with("name", "a --> b"), "the input `name`"),
        (job.with("signing-key", "short"), "needs 20 characters"),
        (Job { writes: vec![], ..job.clone() }, "`permissions` need"),
    ] {
        let Ran { code, out, .. } = job.run_on(&event).await.ran;
        let is_one_line = out.starts_with("::error title=Plumbline::") && out.lines().count() == 1;
        assert!(code == 2 && is_one_line && out.contains(cause) && !out.contains(KEY), "{out}");
    }
    let push = job.run_on(&("push".into(), json!({ "sender": { "login": "ada" } }))).await;
    assert!(push.ran.out.contains("a `push` event is about no pull request"), "{push:#?}");
}

#[tokio::test]
async fn without_the_checks_permission_the_job_is_the_check() {
    let job = Job { writes: vec!["pull_requests"], ..Job::start().await };
    let pr = job.repo.open_pull([RISKY]);
    assert_eq!((&*job.run().await.brief(), pr.checks().len()), ("1 complete failure", 0));
    pr.edit_title("Still risky");
    assert_eq!((&*job.run().await.brief(), job.lines_read()), ("1 complete failure", 2));

    pr.push([("a.rs", "safer();\n")]);
    assert_eq!(job.run().await.brief(), "0 complete success");
    assert!(pr.threads()[0].replies[0].body.contains("Fixed"));
}

#[tokio::test]
async fn a_run_with_no_secrets_is_skipped_with_the_reason_and_a_writer_can_ask() {
    let job = Job::start().await;
    let bare = Job { writes: vec![], ..job.with("api-key", "") };
    job.repo.new_pull().author("dependabot[bot]").open([RISKY]);
    let dependabot = bare.run().await;
    let pr = job.repo.new_pull().author("eve").fork().open([RISKY]);
    for (run, reason) in [(dependabot, "Dependabot secret"), (bare.run().await, "from a fork")] {
        assert_eq!(run.brief(), "0 skipped ");
        assert!(run.ran.out.contains(reason) && run.summary.contains(reason), "{run:#?}");
    }
    assert_eq!(job.github.requests("").len(), 0);

    pr.comment(FakeGithub::MEMBER, "/review");
    assert_eq!(
        job.with("settings", "forks = 'on_command'").run().await.brief(),
        "0 complete failure"
    );
}

#[tokio::test]
async fn code_and_model_text_send_the_runner_no_command_and_set_no_output() {
    const HOSTILE: &str = "\n::add-mask::x\r::error::y ##[error]z\nEOF\ntier=S\n\u{1b}[2J";
    let job = Job::start().await;
    let path = "x\n::error::path ##[error].rs";
    let pr = job.repo.open_pull([(path, format!("risky(); /*{HOSTILE}*/\n"))]);
    let finding = json!({
        "path": path, "line": 1, "severity": "major", "category": "bug", "confidence": 0.9,
        "title": HOSTILE, "evidence": "risky(); /*\n::add-mask::x", "impact": HOSTILE, "fix": HOSTILE,
    });
    job.model.push(ModelReply::call(
        "report_findings",
        json!({ "summary": HOSTILE, "findings": [finding] }),
    ));
    let found = job.run().await;
    assert_eq!((&*found.outputs["tier"], found.outputs.len()), ("B", 7), "{found:#?}");

    job.repo.commit("main", [(".plumbline.toml", format!("{} = 1", json!(HOSTILE)))]);
    pr.push([RISKY]);
    let failed = job.run().await;
    assert!(failed.ran.out.contains("add-mask"), "{failed:#?}");
    for JobRun { ran, outputs, .. } in [found, failed] {
        let printed = ran.out + &ran.err;
        assert_eq!(printed.trim_end().split(['\n', '\r']).count(), 1, "{printed}");
        assert!(!(printed + &outputs["summary"]).contains("##["));
    }
}

#[tokio::test]
async fn a_slow_review_is_tracked_in_the_summary_and_a_cancelled_one_closes_its_check() {
    let (job, folder) = (Job::start().await, TempDir::new().unwrap());
    let pr = job.repo.open_pull([RISKY]);
    job.model.hold();
    let mut command = job.command(&folder, &job.event());
    let mut running = command.stdout(std::process::Stdio::null()).spawn().unwrap();
    let tracking = job.github.until(|| summaries(&pr).pop()).await.body;
    assert!(
        tracking.contains("Reading 1 file") && tracking.contains("/acme/shop/actions/runs/7"),
        "{tracking}"
    );

    let id = nix::unistd::Pid::from_raw(running.id().unwrap() as i32);
    nix::sys::signal::kill(id, nix::sys::signal::SIGINT).unwrap();
    testkit::soon(running.wait()).await.unwrap();
    assert_eq!(conclusion(&pr), "cancelled");
    assert!(summaries(&pr)[0].body.contains("was stopped"));
}
