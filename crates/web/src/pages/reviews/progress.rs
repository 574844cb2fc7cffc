//! What is happening to an attempt that has not ended.
//!
//! Saved progress outlives the worker that saved it, so it counts only while a lease is held.

use domain::Progress;
use store::history::{Detail, Turn};
use store::reviews::Stage;

use crate::page::count;

pub struct Activity {
    pub title: String,
    pub text: String,
    /// Done, and of how many.
    pub bar: Option<(usize, usize)>,
}

pub fn of(detail: &Detail) -> Activity {
    let plain =
        |title: &str, text: &str| Activity { title: title.into(), text: text.into(), bar: None };
    match (detail.turn, &detail.progress) {
        (Turn::Free, _) => plain("Waiting for a worker", "It goes on from where it stopped."),
        (Turn::PutOff { until }, progress) => {
            let cause = match progress {
                Progress::Retrying { cause } if detail.stage == Stage::Running => cause,
                _ => "GitHub has asked Plumbline to slow down.",
            };
            plain(
                "Waiting to try again",
                &format!("{cause} The next try is at {}.", until.format("%T UTC")),
            )
        }
        _ if detail.stage != Stage::Running => {
            plain("Publishing", "The result is being posted to GitHub.")
        }
        (_, Progress::Retrying { .. }) => plain("Fetching", "A new try has begun."),
        (_, Progress::Planning) => {
            plain("Planning", "The commits are fetched, and the files are being sorted.")
        }
        (_, &Progress::Reviewing { done, groups, files, .. }) => Activity {
            title: format!("Reviewing {}", count(files, "file")),
            text: format!("{done} of {} read.", count(groups, "group")),
            bar: Some((done, groups)),
        },
        (_, Progress::Verifying { findings, .. }) => plain(
            &format!("Verifying {}", count(findings, "finding")),
            "A second look tries to refute each one.",
        ),
    }
}
