//! One review, published, with no database. What was said before is learnt from GitHub.

use std::future::{pending, ready};
use std::sync::Arc;

use domain::{Intent, Ledger, Outcome, Report, ReviewId, Trigger, Usd};
use llm::MemoryJournal;

use crate::{Posts, Publication, Published, Pull, Run, Setup, target_of};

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
        let run = Run {
            trigger,
            ledger: Ledger::default(),
            intent: Intent::default(),
            lift_size_cap: false,
            models,
            journal: Arc::new(MemoryJournal::default()),
            spent: Usd::ZERO,
            on_progress: &|_| {},
        };
        let mut posts = Posts::default();
        let ((), (mut report, mut ledger)) = tokio::join!(
            self.open_check(review, &target.head, None, &mut posts),
            prepared.review(run, pending()),
        );

        posts.in_doubt = true;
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
            self.withdraw(review, &target.head, &mut ledger, &mut posts).await?;
            report.end_as(Outcome::Superseded);
        }
        Ok(Some(report))
    }
}
