//! A backtest as one HTML file that needs nothing else.

use askama::Template;
use domain::Finding;
use domain::words::percent;
use repo::{Change, Diff, LineKind};

use super::Pick;
use crate::{Opened, Scores, Trial};

pub const LIMITS: &str = "A reversed fix is a real bug from this code, but an easier one than it \
    was: the diff is small and shows the right code as removed lines, at times with a comment that \
    explains it, and a model may have been trained on a public history. It says nothing of the bugs \
    that nobody has found. A clean commit is one whose code has stood, not one proven right.";

/// The chart's plotting area, in its own units.
const WIDTH: f64 = 480.0;
const HEIGHT: f64 = 200.0;

/// One model and strategy, with a trial for each pick.
pub struct Entrant<'a> {
    pub name: String,
    pub trials: Vec<Trial<'a>>,
    pub scores: Scores,
}

#[derive(Template)]
#[template(path = "backtest.html")]
struct Page<'a> {
    repository: &'a str,
    entrants: &'a [Entrant<'a>],
    points: Vec<Point<'a>>,
    /// The cost at the chart's right edge.
    dearest: String,
    rows: Vec<Row<'a>>,
    is_judged: bool,
}

struct Point<'a> {
    name: &'a str,
    x: f64,
    y: f64,
}

struct Row<'a> {
    pick: &'a Pick,
    /// Each line with its class.
    diff: Vec<(&'static str, String)>,
    cells: Vec<Cell<'a>>,
}

struct Cell<'a> {
    entrant: &'a str,
    word: &'static str,
    class: &'static str,
    problem: Option<&'a str>,
    catches: Vec<&'a Finding>,
    strays: Vec<&'a Finding>,
}

/// `cases` are the picks', in their order. Blocks.
pub fn html(
    repository: &str,
    picks: &[Pick],
    cases: &[Opened],
    entrants: &[Entrant],
) -> anyhow::Result<String> {
    let mut rows = Vec::new();
    for (index, (pick, opened)) in picks.iter().zip(cases).enumerate() {
        let cells = entrants.iter().map(|it| Cell::new(&it.name, &it.trials[index])).collect();
        rows.push(Row { pick, diff: diff(&opened.change)?, cells });
    }
    let dearest =
        entrants.iter().filter_map(|it| it.scores.usage.cost_usd).max().unwrap_or_default();
    let points = entrants.iter().filter_map(|Entrant { name, scores, .. }| {
        let share = scores.usage.cost_usd?.micros() as f64 / dearest.micros().max(1) as f64;
        let (x, y) = (share * WIDTH, (1.0 - scores.total.recall()?) * HEIGHT);
        Some(Point { name, x: x.round(), y: y.round() })
    });
    let is_judged = entrants.iter().all(|it| it.scores.matched_by_place_alone == 0);
    let (points, dearest) = (points.collect(), dearest.to_string());
    Ok(Page { repository, entrants, points, dearest, rows, is_judged }.render()?)
}

impl Entrant<'_> {
    pub const HEADINGS: [&'static str; 6] =
        ["Caught", "Recall (95%)", "False alarms", "Not completed", "Cost", "Time a review"];

    /// One for each of the headings.
    pub fn figures(&self) -> [String; 6] {
        let Scores { total, recall, incomplete, usage, mean_ms, .. } = &self.scores;
        [
            format!("{} of {}", total.caught, total.defects),
            recall.map_or_else(|| percent(None), |recall| recall.to_string()),
            format!("{} in {} clean", total.on_clean_changes, total.clean_changes),
            incomplete.len().to_string(),
            usage.cost_usd.map_or("unknown".to_owned(), |cost| cost.to_string()),
            domain::words::seconds(*mean_ms),
        ]
    }
}

impl<'a> Cell<'a> {
    fn new(entrant: &'a str, trial: &'a Trial) -> Self {
        let (catches, strays): (Vec<_>, Vec<_>) =
            (trial.catches().collect(), trial.strays().collect());
        let (word, class) = match (trial.case.defects.is_empty(), &trial.problem) {
            (_, Some(_)) => ("not completed", "bad"),
            (true, None) if strays.is_empty() => ("quiet", "good"),
            (true, None) => ("false alarm", "bad"),
            (false, None) if catches.is_empty() => ("missed", "bad"),
            (false, None) => ("caught", "good"),
        };
        Self { entrant, word, class, problem: trial.problem.as_deref(), catches, strays }
    }
}

fn diff(change: &Change) -> repo::Result<Vec<(&'static str, String)>> {
    let mut shown = Vec::new();
    for file in &change.files {
        let Diff::Text(hunks) = change.diff(file)? else { continue };
        for hunk in hunks {
            shown.push(("place", format!("{}:{}", file.path, hunk.new.start)));
            shown.extend(hunk.lines.iter().map(|line| match line.kind {
                LineKind::Added => ("added", format!("+{}", line.text)),
                LineKind::Removed => ("removed", format!("-{}", line.text)),
                LineKind::Context => ("", format!(" {}", line.text)),
            }));
        }
    }
    Ok(shown)
}
