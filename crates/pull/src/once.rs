//! One review, published, with no database. What was said before is learnt from GitHub.

use std::future::{pending, ready};
use std::sync::Arc;

use domain::{Intent, Ledger, Outcome, Progress, Report, ReviewId, Trigger, Usd};
use llm::MemoryJournal;
use tokio::sync::watch;

use crate::{Live, PROGRESS_PACE, Posts, Publication, Published, Pull, Run, Setup, target_of};

impl Pull {
    /// `None` when the pull request is closed.
    pub async fn review_once(
        &self,
        setup: &Setup,
        models: &llm::Client,
    ) -> Result<Option<Report>, github::Error> {
        let sighting = self.sight(None).await?;
        if !sighting.pull_request.open {
            return Ok(None);
        }
        let (review, trigger) = (ReviewId::generate(), Trigger::Rerun);
        let target = target_of(&sighting.pull_request);
        let prepared = self.prepare(sighting, setup, trigger).await?;
        let (tell, progress) = watch::channel(Progress::default());
        let run = Run {
            trigger,
            ledger: Ledger::default(),
            intent: Intent::default(),
            lift_size_cap: false,
            models,
            journal: Arc::new(MemoryJournal::default()),
            spent: Usd::ZERO,
            on_progress: &|stage| drop(tell.send_replace(stage)),
        };
        let mut posts = Posts { in_doubt: true, ..Posts::default() };
        let live = Live { review, head: &target.head, link: None, progress, pace: PROGRESS_PACE };
        let (mut report, mut ledger) =
            self.narrate(live, &mut posts, || ready(true), prepared.review(run, pending())).await;

        let publication = Publication {
            review,
            target: &target,
            report: &report,
            ledger: &mut ledger,
            posts: &mut posts,
            siblings: &[],
            link: None,
        };
        if self.publish(publication, || ready(true)).await? == Published::Withheld {
            self.withdraw(review, &target, &mut ledger, &mut posts).await?;
            report.end_as(Outcome::Superseded);
        }
        Ok(Some(report))
    }
}
