//! How far a figure would move with other cases of the same kind, and other runs of each.
//!
//! Repeats of one case are not independent, so the bootstrap draws cases, then rounds within each.
//! It is seeded: the same results always get the same intervals.

use std::fmt;

use domain::words::percent;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::Serialize;

use crate::Tally;

const DRAWS: usize = 2000;
/// With fewer cases than this, even a change in every one could be chance at the 5% level.
const FEWEST_CASES: usize = 6;

/// For each case, the tally of each round.
pub type Sample = Vec<Vec<Tally>>;
type Figure = fn(&Tally) -> Option<f64>;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Estimate {
    pub value: f64,
    /// 95%. `None` when there are too few cases to say.
    pub interval: Option<[f64; 2]>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Difference {
    #[serde(flatten)]
    pub estimate: Estimate,
    pub within_noise: bool,
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&percent(Some(self.value)))?;
        let Some([low, high]) = self.interval else { return Ok(()) };
        write!(f, " ({:.0} to {:.0})", low * 100.0, high * 100.0)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Estimate { value, interval } = self.estimate;
        write!(f, "{:+.0} points", value * 100.0)?;
        if let Some([low, high]) = interval {
            write!(f, " ({:+.0} to {:+.0})", low * 100.0, high * 100.0)?;
        }
        f.write_str(match self.within_noise {
            true => ": within noise",
            false if value > 0.0 => ": better",
            false => ": worse",
        })
    }
}

pub fn estimate(sample: &Sample, figure: Figure) -> Option<Estimate> {
    let value = figure(&total(sample))?;
    let interval = interval(sample.len(), |cases, random| figure(&redraw(sample, cases, random)));
    Some(Estimate { value, interval })
}

/// Both samples are of the same cases, and each draw takes the same ones from both.
pub fn difference(baseline: &Sample, current: &Sample, figure: Figure) -> Option<Difference> {
    let value = figure(&total(current))? - figure(&total(baseline))?;
    let interval = interval(current.len(), |cases, random| {
        Some(figure(&redraw(current, cases, random))? - figure(&redraw(baseline, cases, random))?)
    });
    let within_noise = interval.is_none_or(|[low, high]| (low..=high).contains(&0.0));
    Some(Difference { estimate: Estimate { value, interval }, within_noise })
}

fn interval(
    cases: usize,
    figure: impl Fn(&[usize], &mut StdRng) -> Option<f64>,
) -> Option<[f64; 2]> {
    if cases < FEWEST_CASES {
        return None;
    }
    let mut random = StdRng::seed_from_u64(0);
    let draw = |_| {
        let drawn: Vec<_> = (0..cases).map(|_| random.random_range(0..cases)).collect();
        figure(&drawn, &mut random)
    };
    let mut values: Vec<_> = (0..DRAWS).filter_map(draw).collect();
    values.sort_by(f64::total_cmp);
    let tail = values.len() / 40;
    Some([*values.get(tail)?, values[values.len() - 1 - tail]])
}

fn redraw(sample: &Sample, cases: &[usize], random: &mut StdRng) -> Tally {
    let rounds = cases.iter().flat_map(|&case| sample[case].iter().map(move |_| &sample[case]));
    rounds.map(|rounds| rounds[random.random_range(0..rounds.len())]).sum()
}

fn total(sample: &Sample) -> Tally {
    sample.iter().flatten().copied().sum()
}
