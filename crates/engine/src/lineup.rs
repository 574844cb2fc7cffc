//! Who reviews: the lenses dealt out among the panel's models, as many as the ceiling can pay for.
//!
//! Invariant: the choice rests on the whole ceiling and not on what is left of it, so a retry
//! chooses the same and finds its calls saved.

use domain::settings::{Lens, Strategy};
use domain::words::count;
use domain::{ReviewSettings, Reviewer, Usd};
use llm::Meter;
use strum::VariantArray;

pub struct Lineup {
    pub strategy: Strategy,
    /// Each reads every group. Never empty.
    pub seats: Vec<Seat>,
}

pub struct Seat {
    pub lens: Lens,
    /// How many seats before it have its lens.
    pub repeat: usize,
    pub meter: Meter,
}

impl Lineup {
    /// The fullest one that is likely to fit, or else the least. `sizes` are the bytes of each
    /// group's request. With it comes a sentence, if it is less than the settings ask for.
    pub fn affordable(
        settings: &ReviewSettings,
        meter: &Meter,
        sizes: &[usize],
    ) -> (Self, Option<String>) {
        let verifier = sizes.iter().max().filter(|_| settings.verify);
        let verifier = verifier.map_or(Usd::ZERO, |&size| meter.verifier().forecast(size));
        let cost = |lineup: &Self| {
            lineup.calls(sizes).fold(verifier, |sum, (meter, size)| sum + meter.forecast(size))
        };
        let ceiling = settings.max_cost_usd;
        let mut ladder = Self::ladder(settings, &meter.panel());
        let fitting = ladder.iter().position(|it| ceiling == Usd::ZERO || cost(it) <= ceiling);
        let step = fitting.unwrap_or(ladder.len() - 1);
        let note = (step > 0).then(|| {
            format!(
                "The review stepped down from {} to {}: it would have cost about {}, and the \
                 ceiling is {ceiling}. {}",
                ladder[0].name(),
                ladder[step].name(),
                cost(&ladder[0]),
                meter.remedy(),
            )
        });
        (ladder.swap_remove(step), note)
    }

    /// The first call of each seat on each group.
    pub fn calls(&self, sizes: &[usize]) -> impl Iterator<Item = (&Meter, usize)> {
        self.seats.iter().flat_map(move |seat| sizes.iter().map(move |&size| (&seat.meter, size)))
    }

    /// What the settings ask for, then ever fewer seats: without repeats, then each lower strategy.
    fn ladder(settings: &ReviewSettings, panel: &[Meter]) -> Vec<Self> {
        let strategy = settings.strategy;
        let mut lenses = Vec::new();
        for &lens in if settings.lenses.is_empty() { strategy.lenses() } else { &settings.lenses } {
            if !lenses.contains(&lens) {
                lenses.push(lens);
            }
        }
        let width = lenses.len().max(panel.len());
        let own = [settings.samples.get(), 1]
            .map(|samples| Self::deal(strategy, &lenses, panel, width, samples));
        let lower = Strategy::VARIANTS.iter().rev().filter(|&&lower| lower <= strategy);
        let lower = lower.map(|&it| Self::deal(it, it.lenses(), panel, it.lenses().len(), 1));
        let mut ladder: Vec<_> = own.into_iter().chain(lower).collect();
        ladder.dedup_by(|next, kept| next.seats.len() >= kept.seats.len());
        ladder
    }

    fn deal(
        strategy: Strategy,
        lenses: &[Lens],
        panel: &[Meter],
        width: usize,
        samples: usize,
    ) -> Self {
        let mut seats: Vec<Seat> = Vec::new();
        for place in (0..samples).flat_map(|_| 0..width) {
            let lens = lenses[place % lenses.len()];
            let repeat = seats.iter().filter(|seat| seat.lens == lens).count();
            seats.push(Seat { lens, repeat, meter: panel[place % panel.len()].clone() });
        }
        Self { strategy, seats }
    }

    fn name(&self) -> String {
        format!("`{}` ({})", self.strategy, count(self.seats.len(), "reviewer"))
    }
}

impl Seat {
    pub fn reviewer(&self) -> Reviewer {
        Reviewer { lens: self.lens, model: self.meter.model_id() }
    }
}
