//! A bar for each day of a month. Lengths are percentages, so the chart stretches and its text does not.

use chrono::{Datelike, NaiveDate};
use domain::Usd;
use domain::words::grouped;
use store::usage::Totals;

use super::{cost, day_name};

pub struct Chart {
    pub title: &'static str,
    /// What the top of the chart stands for.
    pub top: String,
    pub bars: Vec<Bar>,
    pub first_day: String,
    pub last_day: String,
}

pub struct Bar {
    pub x: f64,
    pub width: f64,
    pub height: f64,
    /// The day's figure is more than the bar, by an unknown amount.
    pub is_open_ended: bool,
    pub label: String,
}

/// A day's known amount, whether there is more to it, and its words.
type Reading = (u64, bool, String);

impl Chart {
    pub fn of_tokens(first: NaiveDate, days: &[(NaiveDate, Totals)]) -> Self {
        let write = |tokens| format!("{} tokens", grouped(&tokens));
        let read = |day: &Totals| (day.tokens.total(), false, write(day.tokens.total()));
        Self::new("Tokens by day", first, days, read, write)
    }

    pub fn of_cost(first: NaiveDate, days: &[(NaiveDate, Totals)]) -> Self {
        let read = |day: &Totals| (day.known_cost.micros(), day.unpriced_calls > 0, cost(day));
        Self::new("Cost by day", first, days, read, |most| Usd::from_micros(most).to_string())
    }

    fn new(
        title: &'static str,
        first: NaiveDate,
        days: &[(NaiveDate, Totals)],
        read: impl Fn(&Totals) -> Reading,
        write: impl Fn(u64) -> String,
    ) -> Self {
        let readings: Vec<_> = days.iter().map(|(day, totals)| (*day, read(totals))).collect();
        let most = readings.iter().map(|(_, (amount, ..))| *amount).max().unwrap_or(0);
        let length = first.num_days_in_month();
        let slot = 100.0 / f64::from(length);
        let bar = |(day, (amount, is_open_ended, words)): (NaiveDate, Reading)| Bar {
            x: slot * (f64::from(day.day0()) + 0.1),
            width: slot * 0.8,
            // A small day must not look like none.
            height: if amount == 0 { 0.0 } else { (amount as f64 * 100.0 / most as f64).max(1.0) },
            is_open_ended,
            label: format!("{}: {words}", day_name(day)),
        };
        Self {
            title,
            top: if most == 0 { String::new() } else { write(most) },
            bars: readings.into_iter().map(bar).collect(),
            first_day: day_name(first),
            last_day: day_name(first.with_day(length.into()).unwrap_or(first)),
        }
    }

    pub fn has_unknown(&self) -> bool {
        self.bars.iter().any(|bar| bar.is_open_ended)
    }
}
