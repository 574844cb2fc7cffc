//! An installation's allowance of new content on GitHub, by the minute and by the hour.
//!
//! GitHub may ban an App that keeps running into these limits, so we count ahead of it.
//!
//! Invariant: the last tenth of each limit is kept for checks. A required check holds up a merge,
//! so checks are the last to stop and the first to go on.

use chrono::{DateTime, TimeDelta, Utc};

const PER_HOUR: usize = 500;
const HOUR: TimeDelta = TimeDelta::hours(1);
/// A turn that comes this soon is given now, and waited for.
const SOON: TimeDelta = TimeDelta::seconds(5);

#[derive(Debug, Clone, Default)]
pub struct Allowance {
    /// When the latest creations were sent or are due, oldest first.
    pub turns: Vec<DateTime<Utc>>,
    /// GitHub itself has refused one until then.
    pub paused_until: Option<DateTime<Utc>>,
    /// When the last check that was turned away is to come back.
    pub checks_line: Option<DateTime<Utc>>,
    /// The same for all other content.
    pub content_line: Option<DateTime<Utc>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Creation {
    Check,
    /// A review, comment or reaction.
    Content,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    /// It is counted, and may be sent at this time.
    Given(DateTime<Utc>),
    ComeBack(DateTime<Utc>),
}

impl Allowance {
    /// `per_minute` is at least 1.
    pub fn ask(&mut self, creation: Creation, per_minute: usize, now: DateTime<Utc>) -> Turn {
        let (mut next, mut gap) = (self.paused_until.unwrap_or(now).max(now), TimeDelta::zero());
        for (limit, period) in [(per_minute, TimeDelta::minutes(1)), (PER_HOUR, HOUR)] {
            let limit = if creation == Creation::Check { limit } else { limit - limit / 10 };
            let frees = self.turns.iter().nth_back(limit - 1).map(|turn| *turn + period);
            if let Some(frees) = frees.filter(|frees| *frees > next) {
                (next, gap) = (frees, period / limit as i32);
            }
        }
        if next - now <= SOON {
            self.turns.retain(|turn| *turn > now - HOUR);
            self.turns.insert(self.turns.partition_point(|turn| *turn <= next), next);
            return Turn::Given(next);
        }
        // Each comes back for a turn of its own. All together, they would spend the hour's reads
        // on finding out, time after time, that there is room for one.
        let line = match creation {
            Creation::Check => &mut self.checks_line,
            Creation::Content => &mut self.content_line,
        };
        let place = line.map_or(next, |last| (last + gap).clamp(next, next + HOUR));
        Turn::ComeBack(*line.insert(place))
    }

    pub fn pause(&mut self, until: DateTime<Utc>) {
        self.paused_until = self.paused_until.max(Some(until));
    }
}

#[cfg(test)]
mod tests {
    use super::Creation::{Check, Content};
    use super::Turn::{ComeBack, Given};
    use super::*;

    fn at(second: i64) -> DateTime<Utc> {
        DateTime::UNIX_EPOCH + TimeDelta::seconds(second)
    }

    #[test]
    fn a_turn_that_comes_soon_is_given_and_later_ones_form_a_line() {
        let mut allowance = Allowance::default();
        assert_eq!(allowance.ask(Content, 1, at(0)), Given(at(0)));
        assert_eq!(allowance.ask(Content, 1, at(1)), ComeBack(at(60)));
        assert_eq!(allowance.ask(Content, 1, at(2)), ComeBack(at(120)));
        assert_eq!(allowance.ask(Check, 1, at(3)), ComeBack(at(60)));
        assert_eq!(allowance.ask(Content, 1, at(57)), Given(at(60)));
    }

    #[test]
    fn the_hourly_limit_holds_and_checks_stop_last_and_go_on_first() {
        let mut allowance = Allowance::default();
        for second in 0..450 {
            assert_eq!(allowance.ask(Content, 80, at(second)), Given(at(second)));
        }
        assert_eq!(allowance.ask(Content, 80, at(450)), ComeBack(at(3600)));
        for second in 450..500 {
            assert_eq!(allowance.ask(Check, 80, at(second)), Given(at(second)));
        }
        assert_eq!(allowance.ask(Check, 80, at(500)), ComeBack(at(3600)));

        assert_eq!(allowance.ask(Content, 80, at(3600)), ComeBack(at(3650)));
        assert_eq!(allowance.ask(Check, 80, at(3600)), Given(at(3600)));
    }

    #[test]
    fn nothing_is_sent_while_github_says_to_wait() {
        let mut allowance = Allowance::default();
        allowance.pause(at(900));
        allowance.pause(at(60));
        assert_eq!(allowance.ask(Check, 80, at(100)), ComeBack(at(900)));
        assert_eq!(allowance.ask(Check, 80, at(900)), Given(at(900)));
    }
}
