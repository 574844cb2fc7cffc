//! What takes a process of its own: another environment, or a `kill -9`.
//!
//! Each test runs this binary again as its worker, which does one fetch.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};
use domain::Sha;
use repo::{Mirrors, Remote};
use tokio::process::Command;

use crate::files_under;
use crate::server::{Server, TOKEN, mirror_in, noise, text_at};

/// In a worker, does its fetch and exits. Elsewhere, does nothing.
async fn work_if_asked() {
    let [Ok(dir), Ok(url), Ok(commit)] =
        ["WORKER_DIR", "WORKER_URL", "WORKER_COMMIT"].map(std::env::var)
    else {
        return;
    };
    let remote = Remote { url, token: TOKEN.into() };
    let result = mirror_in(Path::new(&dir)).fetch(&remote, &[commit.parse().expect("an id")]).await;
    println!("{}", result.map_or_else(|error| error.to_string(), |()| "fetched".into()));
    std::process::exit(0);
}

fn worker(server: &Server, commit: &Sha) -> Command {
    let mut worker = Command::new(std::env::current_exe().expect("this binary"));
    worker.args(["--exact", "--nocapture", "process::a_killed_fetch_does_not_hold_up_the_next"]);
    worker.env("WORKER_DIR", server.mirrors.path()).env("WORKER_URL", &server.remote.url);
    worker.env("WORKER_COMMIT", commit.as_str()).kill_on_drop(true);
    worker
}

async fn said(worker: &mut Command) -> String {
    String::from_utf8_lossy(&worker.output().await.expect("the worker runs").stdout).into()
}

#[tokio::test]
async fn a_killed_fetch_does_not_hold_up_the_next() {
    work_if_asked().await;
    let server = Server::start().await;
    let commit = server.git.write("big.txt", noise(20_000)).commit("start");
    let sweeper = Mirrors::new(server.mirrors.path().into(), 0);
    let stalled = server.stall();
    let mut victim = worker(&server, &commit).stdout(Stdio::null()).spawn().unwrap();
    let _still_connected = stalled.await.unwrap();

    sweeper.sweep().await.unwrap();
    assert!(!files_under(server.mirrors.path()).is_empty(), "swept while another process used it");

    victim.kill().await.unwrap();
    assert!(said(&mut worker(&server, &commit)).await.contains("fetched"));
    assert_eq!(text_at(&server.mirror(), &commit, "big.txt"), noise(20_000));
}

#[tokio::test]
async fn git_gets_none_of_our_environment_and_the_token_is_in_no_argument_or_file() {
    let server = Server::start().await;
    let (commit, bin) = (server.commits(1).remove(0), tempfile::tempdir().unwrap());
    let (spy, path) = (bin.path().join("git"), std::env::var("PATH").unwrap());
    let script =
        format!("#!/bin/sh\nPATH='{path}'\necho \"$@\" >>$0.args\nenv >$0.env\nexec git \"$@\"\n");
    fs::write(&spy, script).unwrap();
    fs::set_permissions(&spy, Permissions::from_mode(0o755)).unwrap();

    for _twice in 0..2 {
        let mut worker = worker(&server, &commit);
        worker.env("PATH", bin.path()).env("APP_KEY", "hunter2").env("no_proxy", "127.0.0.1");
        assert!(said(&mut worker).await.contains("fetched"));
    }

    let [args, env] = ["args", "env"].map(|it| fs::read_to_string(spy.with_extension(it)).unwrap());
    assert_eq!(args.lines().count(), 1, "the second fetch needs no process");
    assert!(env.contains("no_proxy=") && !env.contains("hunter2") && !env.contains("HOME="));
    let stored = files_under(server.mirrors.path()).into_iter().flat_map(|(_, bytes)| bytes);
    let visible = args + &String::from_utf8_lossy(&stored.collect::<Vec<_>>());
    for secret in [TOKEN.to_owned(), BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}"))] {
        assert!(!visible.contains(&secret));
    }
}

#[tokio::test]
async fn a_missing_git_is_named() {
    let server = Server::start().await;
    let mut worker = worker(&server, &server.commits(1)[0]);
    assert!(said(worker.env("PATH", server.mirrors.path())).await.contains("git is not installed"));
}
