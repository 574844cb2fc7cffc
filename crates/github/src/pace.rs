//! Keeps an installation under GitHub's limits on new content, by the minute and by the hour, and
//! remembers how many of its hourly calls are left.
//!
//! GitHub may ban an App that keeps running into them. The count is this process's own.

use std::collections::VecDeque;
use std::time::Duration;

use chrono::Utc;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::call::SHORT_WAIT;
use crate::transport::Reply;
use crate::{Error, Result};

const PER_HOUR: usize = 500;

pub(crate) struct Pace {
    per_minute: usize,
    /// When the latest creations were sent or are due, oldest first.
    turns: Mutex<VecDeque<Instant>>,
    /// When the hourly count starts afresh, in epoch seconds, if little of it is left.
    low_until: Mutex<Option<i64>>,
}

impl Pace {
    pub fn new(per_minute: u32) -> Self {
        Self {
            per_minute: per_minute as usize,
            turns: Mutex::default(),
            low_until: Mutex::default(),
        }
    }

    /// Enterprise Server may have no limit, and then sends none of these headers.
    pub fn note(&self, reply: &Reply) {
        let number = |name| reply.header(name)?.parse::<i64>().ok();
        if let (Some(left), Some(limit)) =
            (number("x-ratelimit-remaining"), number("x-ratelimit-limit"))
        {
            *self.low_until.lock() = number("x-ratelimit-reset").filter(|_| left < limit / 3);
        }
    }

    pub fn is_low_on_calls(&self) -> bool {
        self.low_until.lock().is_some_and(|reset| Utc::now().timestamp() < reset)
    }

    /// Waits for the next turn if it comes soon.
    pub async fn admit(&self) -> Result<()> {
        if self.per_minute > 0 {
            let now = Instant::now();
            let turn = self.reserve(now)?;
            if turn > now {
                sleep_until(turn).await;
            }
        }
        Ok(())
    }

    fn reserve(&self, now: Instant) -> Result<Instant> {
        let mut turns = self.turns.lock();
        let turn = [(self.per_minute, 60), (PER_HOUR, 3600)]
            .into_iter()
            .filter_map(|(limit, seconds)| {
                Some(*turns.iter().nth_back(limit - 1)? + Duration::from_secs(seconds))
            })
            .fold(now, Instant::max);
        if turn - now > SHORT_WAIT {
            return Err(Error::RateLimited { wait: turn - now });
        }
        if turns.len() == PER_HOUR {
            turns.pop_front();
        }
        turns.push_back(turn);
        Ok(turn)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(count: u64) -> Duration {
        Duration::from_secs(count)
    }

    #[test]
    fn a_turn_that_comes_soon_is_reserved_and_a_later_one_is_refused() {
        let (pace, start) = (Pace::new(1), Instant::now());
        assert_eq!(pace.reserve(start), Ok(start));
        assert_eq!(pace.reserve(start + seconds(1)), Err(Error::RateLimited { wait: seconds(59) }));
        assert_eq!(pace.reserve(start + seconds(57)), Ok(start + seconds(60)));
        assert_eq!(
            pace.reserve(start + seconds(58)),
            Err(Error::RateLimited { wait: seconds(62) })
        );
    }

    #[test]
    fn the_hourly_limit_holds_at_a_pace_that_each_minute_allows() {
        let (pace, start) = (Pace::new(80), Instant::now());
        for second in 0..500 {
            assert_eq!(pace.reserve(start + seconds(second)), Ok(start + seconds(second)));
        }
        let refused = pace.reserve(start + seconds(500));
        assert_eq!(refused, Err(Error::RateLimited { wait: seconds(3100) }));
        assert_eq!(pace.reserve(start + seconds(3600)), Ok(start + seconds(3600)));
    }
}
