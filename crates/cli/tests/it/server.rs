//! A running server, followed through what it prints.

use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use testkit::soon;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStderr, ChildStdout, Command};

pub struct Server {
    pub child: Child,
    /// The log, as far as it has been read.
    pub lines: Vec<Value>,
    log: Lines<BufReader<ChildStderr>>,
    out: Lines<BufReader<ChildStdout>>,
}

impl Server {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let log = BufReader::new(child.stderr.take().unwrap()).lines();
        let out = BufReader::new(child.stdout.take().unwrap()).lines();
        Self { child, lines: Vec::new(), log, out }
    }

    /// Reads the log up to the next line with this message. Every line must be JSON.
    pub async fn logs(&mut self, message: &str) -> Value {
        loop {
            let text = soon(self.log.next_line()).await.unwrap().unwrap();
            let line: Value = serde_json::from_str(&text).unwrap_or_else(|_| panic!("{text}"));
            self.lines.push(line.clone());
            if line["message"] == message {
                return line;
            }
        }
    }

    /// The rest of the next line of standard output that starts with `words`.
    pub async fn says(&mut self, words: &str) -> String {
        loop {
            let line = soon(self.out.next_line()).await.unwrap().unwrap();
            if let Some(rest) = line.strip_prefix(words) {
                return rest.trim().to_owned();
            }
        }
    }

    /// Waits until it listens.
    pub async fn url(&mut self) -> String {
        format!("http://{}", self.logs("listening").await["address"].as_str().unwrap())
    }

    pub async fn stop(mut self) {
        self.ask_to_stop();
        assert!(soon(self.child.wait()).await.unwrap().success());
    }

    fn ask_to_stop(&self) {
        if let Some(pid) = self.child.id() {
            kill(Pid::from_raw(pid.cast_signed()), Signal::SIGTERM).unwrap();
        }
    }
}
