//! What a CLI is given, and how it is ended.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use domain::{FailureKind, Usd};
use llm::{MemoryJournal, Meter};
use nix::sys::stat::Mode;
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

use super::{CONNECT, Machine, report, task_without_tools};
use crate::reviewer::{client, settings, task};

/// Starts a helper that holds standard output and the `alive` pipe open.
const HELPER: &str = "exec 4> ~/alive; sleep 120 & echo >&4;";

/// A pipe that ends when the last process holding it does.
struct Alive {
    pipe: pipe::Receiver,
    ours: pipe::Sender,
}

impl Alive {
    fn on(machine: &Machine) -> Self {
        let (path, options) = (machine.path("alive"), pipe::OpenOptions::new());
        nix::unistd::mkfifo(&path, Mode::S_IRWXU).expect("a pipe");
        let pipe = options.open_receiver(&path).expect("a pipe");
        Self { pipe, ours: options.open_sender(&path).expect("a pipe") }
    }

    async fn began(&mut self) {
        self.pipe.read_u8().await.expect("a pipe");
    }

    async fn ended(mut self) {
        drop(self.ours);
        let mut rest = Vec::new();
        let end = tokio::time::timeout(Duration::from_secs(60), self.pipe.read_to_end(&mut rest));
        end.await.expect("a process outlived its run").expect("a pipe");
    }
}

#[tokio::test]
async fn an_answer_is_kept_when_a_helper_holds_the_output_open() {
    let machine = Machine::running(&format!("{HELPER} cat $S/claude-success.json"));
    let alive = Alive::on(&machine);
    assert_eq!(machine.ask("claude", task_without_tools("Review.")).await, Ok(report()));
    alive.ended().await;
}

#[tokio::test]
async fn a_run_that_hangs_is_ended_and_its_share_counts_as_spent() {
    let machine = Machine::running(&format!("trap '' TERM; {HELPER} wait"));
    let (alive, journal) = (Alive::on(&machine), Arc::new(MemoryJournal::default()));
    let meter = machine.meter_with(json!({ "timeout_secs": 1 }), journal.clone());

    let failure = meter.converse(task("Review.")).answer().await.unwrap_err();

    assert_eq!(failure.reason, FailureKind::Timeout);
    assert_eq!((journal.committed(), meter.usage().cost_usd), (Usd::from_micros(5_000_000), None));
    alive.ended().await;
}

#[tokio::test]
async fn a_review_that_is_dropped_leaves_no_process_and_does_not_read_as_free() {
    let machine = Machine::running(&format!("{HELPER} wait"));
    let mut alive = Alive::on(&machine);
    let meter = machine.meter(json!({ "cli": "codex" }));
    let mut conversation = meter.converse(task("Review."));
    tokio::select! {
        answer = conversation.answer() => panic!("it ended: {answer:?}"),
        () = alive.began() => {}
    }
    alive.ended().await;
    assert_eq!((meter.usage().calls, meter.usage().cost_usd), (1, None));
}

#[tokio::test]
async fn endless_output_is_cut_off() {
    let failure = Machine::running("yes").ask("claude", task("Review.")).await.unwrap_err();
    assert_eq!(failure.reason, FailureKind::TooLarge);
}

#[tokio::test]
async fn a_cli_gets_its_own_login_and_none_of_our_secrets() {
    let mut machine = Machine::running("env > ~/env");
    machine.variables = vec![
        ("DATABASE_URL", "secret"),
        ("ACME_WEBHOOK_SECRET", "secret"),
        ("GITHUB_TOKEN", "secret"),
        ("ANTHROPIC_API_KEY", "for-claude"),
        ("CODEX_API_KEY", "for-codex"),
        ("HTTPS_PROXY", "http://proxy.test"),
        ("no_proxy", "intranet.test"),
    ];
    for (cli, other) in [("claude", "codex"), ("codex", "claude")] {
        machine.ask(cli, task("Review.")).await.unwrap_err();
        let env = machine.read("env");
        for wanted in [&format!("=for-{cli}"), "proxy.test", "NO_PROXY=127.0.0.1,intranet.test"] {
            assert!(env.contains(wanted), "{cli} lacks {wanted}");
        }
        // Cargo gave this process the last of these.
        for unwanted in ["=secret", &format!("=for-{other}"), "CARGO_MANIFEST_DIR"] {
            assert!(!env.contains(unwanted), "{cli} got {unwanted}");
        }
    }
}

#[tokio::test]
async fn a_cli_starts_in_an_empty_private_directory_that_is_then_removed() {
    let machine = Machine::running("pwd > ~/cwd; ls -A > ~/files; ls -ld .. > ~/mode");
    for cli in ["claude", "codex"] {
        machine.ask(cli, task("private code")).await.unwrap_err();
        assert_eq!(machine.read("files"), "");
        assert!(machine.read("mode").starts_with("drwx------"));
        assert!(!Path::new(machine.read("cwd").trim()).parent().unwrap().exists());
        assert_eq!(machine.read("prompt"), "private code");
        assert!(!machine.read("runs").contains("private code"));
    }
}

#[tokio::test]
async fn the_tools_answer_only_to_a_token_that_is_in_no_argument() {
    let machine = Machine::running(&format!(
        "{CONNECT} read_file > ~/own; read_file 'Bearer 00' > ~/other; echo $token > ~/token"
    ));
    for cli in ["claude", "codex"] {
        machine.ask(cli, task("Review.")).await.unwrap_err();
        assert!(machine.read("tools").contains("read_file"));
        assert!(machine.read("own").contains("the text of a.rs"));
        assert!(machine.read("other").contains("401 Unauthorized"));
        assert!(!machine.read("runs").contains(machine.read("token")["Bearer ".len()..].trim()));
    }
}

#[test]
fn a_client_without_clis_refuses_settings_that_ask_for_one() {
    for (asked, cause) in [
        (json!({ "cli": "codex" }), "does not run local programs"),
        (json!({}), "No provider is chosen"),
    ] {
        let journal = Arc::new(MemoryJournal::default());
        let meter = Meter::new(&client(), &settings(asked), &[], journal, Usd::ZERO);
        assert!(meter.err().unwrap().message.contains(cause));
    }
}
