//! Runs one program to its end, within a time limit.
//!
//! A CLI starts helpers that inherit its output, so the output can stay open long after the
//! answer is in it. The program's exit ends a run; the end of its output does not.
//!
//! Invariant: however a run ends, being dropped included, its process group is killed.

use std::io::ErrorKind;
use std::pin::pin;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use futures::future::{FusedFuture, FutureExt, try_join3};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::time::timeout;

use super::Problem;

/// Bytes of each stream. A transcript repeats every tool result, so this is more than one reply.
pub(super) const MOST_OUTPUT: usize = 32 << 20;
/// For emptying the pipes after the exit. Only a helper that left the group uses it up.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Exit {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

pub(super) async fn run(
    mut command: Command,
    input: &str,
    limit: Duration,
) -> Result<Exit, Problem> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.process_group(0).spawn().map_err(|error| match error.kind() {
        ErrorKind::NotFound => Problem::NotInstalled,
        _ => Problem::from(error),
    })?;
    let group = Group(Pid::from_raw(child.id().expect("it was not waited for").cast_signed()));
    let mut stdin = child.stdin.take().expect("it is piped");
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let status = {
        let write = async move {
            // A program that exits without reading its input says why in its output.
            stdin.write_all(input.as_bytes()).await.ok();
            Ok(())
        };
        let out = collect(child.stdout.take().expect("it is piped"), &mut stdout);
        let err = collect(child.stderr.take().expect("it is piped"), &mut stderr);
        let mut pipes = pin!(try_join3(write, out, err).fuse());
        let exited = async {
            tokio::select! {
                status = child.wait() => Ok(status?),
                Err(problem) = &mut pipes => Err(problem),
            }
        };
        let status = timeout(limit, exited).await.map_err(|_| Problem::Timeout(limit))??;
        drop(group);
        if !pipes.is_terminated()
            && let Ok(drained) = timeout(DRAIN_TIMEOUT, pipes).await
        {
            drained?;
        }
        status
    };
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
    Ok(Exit { status, stdout, stderr })
}

/// What was read stays in `into` when this is cancelled.
async fn collect(mut pipe: impl AsyncRead + Unpin, into: &mut Vec<u8>) -> Result<(), Problem> {
    while pipe.read_buf(into).await? > 0 {
        if into.len() > MOST_OUTPUT {
            return Err(Problem::TooMuchOutput);
        }
    }
    Ok(())
}

struct Group(Pid);

impl Drop for Group {
    fn drop(&mut self) {
        // It fails only when nobody is left in the group.
        killpg(self.0, Signal::SIGKILL).ok();
    }
}
