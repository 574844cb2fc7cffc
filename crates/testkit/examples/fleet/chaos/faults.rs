//! What breaks.

use std::sync::Arc;
use std::time::Duration;

use nix::sys::signal::Signal;
use rand::RngExt;
use rand::rngs::StdRng;
use testkit::{Fault as Reply, Hold, ModelReply};
use tokio::time::{sleep, timeout};

use crate::fleet::Fleet;
use crate::service::Service;

const WRITES: [&str; 4] =
    ["POST .*/reviews$", "POST .*/comments$", "POST .*/check-runs$", "PATCH .*/check-runs/"];
const READS: [&str; 4] = ["GET .*/pulls/[0-9]+$", "/compare/", "git-upload-pack", "/check-runs$"];
/// GitHub gives up on a request after ten seconds, so none takes effect later than that.
const LONGEST_BEFORE_DOING: Duration = Duration::from_secs(9);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    WorkerKill,
    /// GitHub has done the write, and nobody hears of it.
    WorkerKillInAWrite,
    IngestKill,
    PostgresRestart,
    PostgresCrash,
    GithubError,
    GithubLostReply,
    GithubRateLimit,
    GithubStall,
    GithubStalledReply,
    ModelError,
    ModelRateLimit,
    ModelStall,
}

impl Fault {
    /// Returns when it is over, or is waiting for the requests that it will answer.
    pub async fn strike(
        self,
        fleet: Arc<Fleet>,
        mut rng: StdRng,
        longest_stall: Duration,
    ) -> anyhow::Result<()> {
        let (github, model) = (&fleet.site.github, &fleet.model);
        let write = WRITES[rng.random_range(0..WRITES.len())];
        let call = if rng.random() { write } else { READS[rng.random_range(0..READS.len())] };
        // Five outlast the client's own retries.
        let times = rng.random_range(1..=5);
        let (stall, down) =
            (longest_stall.mul_f64(rng.random()), Duration::from_millis(rng.random_range(0..1500)));
        let worker = &fleet.workers[rng.random_range(0..fleet.workers.len())];
        let ingest = &fleet.ingests[rng.random_range(0..fleet.ingests.len())];
        match self {
            Self::WorkerKill => kill_for(worker, down).await,
            Self::WorkerKillInAWrite => {
                let hold = github.hold_reply(write);
                arrival(&hold).await;
                kill_for(worker, down).await;
            }
            Self::IngestKill => kill_for(ingest, down).await,
            Self::PostgresRestart => fleet.restart_postgres(Signal::SIGINT, down).await?,
            Self::PostgresCrash => fleet.restart_postgres(Signal::SIGQUIT, down).await?,
            Self::GithubError => github.fail(call, Reply::status(500).times(times)),
            Self::GithubLostReply => {
                github.fail(write, Reply::status(502).after_doing_it().times(times));
            }
            Self::GithubRateLimit => {
                // Git has only the status to go by, and 403 would mean that it may not read.
                let limit = Reply::status(429).header("retry-after", rng.random_range(1..10));
                github.fail(call, limit.times(times));
            }
            Self::GithubStall => keep(github.hold(call), stall.min(LONGEST_BEFORE_DOING)).await,
            Self::GithubStalledReply => keep(github.hold_reply(call), stall).await,
            Self::ModelError | Self::ModelRateLimit => {
                let reply = match self {
                    Self::ModelError => ModelReply::error(503, "server_error", "Try later."),
                    _ => ModelReply::error(429, "rate_limit_exceeded", "Slow down."),
                };
                (0..times).for_each(|_| model.push(reply.clone()));
            }
            Self::ModelStall => {
                model.hold();
                sleep(stall / 3).await;
                model.release();
            }
        }
        Ok(())
    }
}

async fn kill_for(service: &Service, down: Duration) {
    service.kill().await;
    sleep(down).await;
    service.start();
}

async fn keep(hold: Hold, stall: Duration) {
    arrival(&hold).await;
    sleep(stall).await;
}

/// No such request may come.
async fn arrival(hold: &Hold) {
    timeout(Duration::from_secs(3), hold.arrived()).await.ok();
}
