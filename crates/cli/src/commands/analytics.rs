//! `plumbline analytics`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use domain::analytics::{Figure, Grouping, Groups, Totals};
use domain::words::capitalized;
use eval::analytics::groups;
use serde::Serialize;
use serde_json::json;

use crate::terminal;

/// The row of a comparison that has every result in it.
const ALL: &str = "(all)";

#[derive(clap::Args)]
pub struct Arguments {
    /// Results as `review --json` printed them, or folders of them
    #[arg(required_unless_present = "current", conflicts_with_all = ["baseline", "current"])]
    results: Vec<PathBuf>,
    /// `model`, `strategy`, `lens` or `repository`
    #[arg(long, default_value_t)]
    by: Grouping,
    /// Earlier results, to compare with
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "current")]
    baseline: Vec<PathBuf>,
    /// Later results. A regression from the baseline exits 1
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "baseline")]
    current: Vec<PathBuf>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Regression<'a> {
    group: &'a str,
    figure: Figure,
    #[serde(skip)]
    words: String,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { results, by, baseline, current, json } = arguments;
    if baseline.is_empty() {
        let groups = groups(&results, by, None)?;
        match json {
            true => terminal::print_json(&as_json(&groups))?,
            false => terminal::print(&table(by, &groups))?,
        }
        return Ok(ExitCode::SUCCESS);
    }

    // Without the row of all, a change of model or strategy would leave nothing to compare.
    let (baseline, current) = (groups(&baseline, by, Some(ALL))?, groups(&current, by, Some(ALL))?);
    let regressions = regressions(&baseline, &current);
    if json {
        let (baseline, current) = (as_json(&baseline), as_json(&current));
        terminal::print_json(
            &json!({ "baseline": baseline, "current": current, "regressions": regressions }),
        )?;
    } else {
        let lines: Vec<_> = regressions.iter().map(|it| terminal::plain(&it.words)).collect();
        let verdict = if lines.is_empty() { "No regression.".to_owned() } else { lines.join("\n") };
        let (baseline, current) = (table(by, &baseline), table(by, &current));
        terminal::print(&format!("Baseline\n{baseline}\n\nCurrent\n{current}\n\n{verdict}"))?;
    }
    Ok(if regressions.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn figures() -> impl Iterator<Item = Figure> {
    Figure::ALL.iter().copied().filter(|figure| !figure.needs_merges())
}

fn regressions<'a>(baseline: &Groups, current: &'a Groups) -> Vec<Regression<'a>> {
    let mut found = Vec::new();
    for (group, now) in current {
        let Some(before) = baseline.get(group) else { continue };
        for figure in figures().filter(|figure| figure.has_regressed(before, now)) {
            let (label, before, now) = (figure.label(), figure.text(before), figure.text(now));
            let words = format!("Regression in {group}: {label} went from {before} to {now}.");
            found.push(Regression { group, figure, words });
        }
    }
    found
}

fn table(by: Grouping, groups: &Groups) -> String {
    let name = capitalized(&by.to_string());
    let headings = [&*name, "Reviews", "Findings", "Rated"]
        .into_iter()
        .chain(figures().map(|it| -> &str { it.label() }));
    let row = |(name, totals): (&String, &Totals)| {
        let counts = [totals.reviews, totals.findings, totals.rated()].map(|it| it.to_string());
        [name.clone()]
            .into_iter()
            .chain(counts)
            .chain(figures().map(|it| it.text(totals)))
            .collect()
    };
    terminal::table(headings, groups.iter().map(row))
}

fn as_json(groups: &Groups) -> serde_json::Value {
    let group = |(name, totals): (&String, &Totals)| {
        let figures: BTreeMap<_, _> = figures().map(|figure| (figure, figure.of(totals))).collect();
        json!({ "name": name, "totals": totals, "figures": figures })
    };
    groups.iter().map(group).collect()
}
