//! Finds callers, tests, and code that shares a field, constant or key with a change.
//!
//! A site counts for more when several of the change's names meet in it, and each further use of
//! one name tells less than the last.

use std::collections::{BTreeMap, HashMap};

use repo::{Lines, Parsed};

use super::leads::Lead;
use super::likeness::{is_test_at, strength};
use super::snippet::{Snippet, Why, function_at, is_constructor, window};
use super::step::{Opened, Step};

/// Of one name in one file.
const MAX_LINES: usize = 60;
/// Of one name in all.
const MAX_SITES: usize = 8;
const MAX_TESTS: usize = 1;
/// What the other names in a site add to its worth, as a share of their own.
const COMPANY: f32 = 0.45;
/// After this many lines of one name's uses, the next is worth half as much.
const HALVING_LINES: f32 = 58.0;
/// A weaker use is company for others, and no reason to show a site.
const MIN_STRENGTH: f32 = 0.05;

#[derive(Clone, Copy)]
struct Use {
    line: u32,
    lead: usize,
    strength: f32,
}

struct Site<'a> {
    opened: &'a Opened,
    line: u32,
    lines: Lines,
    worth: f32,
}

pub fn find(step: &Step) -> Vec<Snippet> {
    let mut sites: BTreeMap<_, Vec<Site>> = BTreeMap::new();
    for opened in &step.files {
        let all = uses_in(step, opened);
        for own in all.iter().filter(|it| it.strength >= MIN_STRENGTH) {
            let lines = window(&opened.file, own.line);
            let worth = own.strength + COMPANY * company(&all, own, lines).min(3.0 * own.strength);
            let worth = worth * kinship(step, &opened.file, own.line, lines);
            // Tests are ranked apart, or callers would crowd them out.
            let is_test = is_test_at(step, &opened.file, own.line);
            if step.is_first || !is_test {
                sites.entry((own.lead, is_test)).or_default().push(Site {
                    opened,
                    line: own.line,
                    lines,
                    worth,
                });
            }
        }
    }
    sites
        .into_iter()
        .flat_map(|((lead, is_test), sites)| {
            best(step.leads[lead].lead, sites, if is_test { MAX_TESTS } else { MAX_SITES })
        })
        .collect()
}

/// In the order of their lines.
fn uses_in(step: &Step, opened: &Opened) -> Vec<Use> {
    let (file, mut all) = (&*opened.file, Vec::new());
    let is_elsewhere = |&line: &u32| {
        !file.outline.is_prose(line)
            && !file.outline.is_import(line)
            && !step.seed.shows(file, line)
    };
    for &lead in &opened.leads {
        let spread = &step.leads[lead];
        for line in
            file.lines_with(&spread.lead.name).into_iter().filter(is_elsewhere).take(MAX_LINES)
        {
            all.push(Use { line, lead, strength: strength(step, spread, opened, line) });
        }
    }
    all.sort_by_key(|it| it.line);
    all
}

/// How much more a site says for being a whole function, and for being the counterpart of one that
/// changed, as a constructor is and as `get_header` is of `remove_header`.
fn kinship(step: &Step, file: &Parsed, line: u32, shown: Lines) -> f32 {
    let Some(function) = function_at(file, line) else { return 0.9 };
    let is_constructor = step.seed.types.contains(function.parent()) && is_constructor(function);
    let mut changed =
        step.seed.places.iter().filter_map(|place| place.symbol.as_ref()).take(MAX_SITES);
    let shares_a_word = changed.any(|it| {
        it.name != function.name
            && parts(&it.name)
                .any(|part| parts(&function.name).any(|it| it.eq_ignore_ascii_case(part)))
    });
    let whole = if function.lines == shown { 1.15 } else { 0.95 };
    whole * if is_constructor || shares_a_word { 1.25 } else { 1.0 }
}

/// The longer words of a name, in the singular.
fn parts(name: &str) -> impl Iterator<Item = &str> {
    let starts = name.match_indices(|it: char| it.is_uppercase() || it == '_').map(|(at, _)| at);
    let parts =
        starts.chain([name.len()]).scan(0, |from, to| Some(&name[std::mem::replace(from, to)..to]));
    parts
        .map(|part| part.trim_start_matches('_').trim_end_matches('s'))
        .filter(|part| part.len() > 3)
}

/// The strength of the other names that are used in some lines.
fn company(all: &[Use], own: &Use, lines: Lines) -> f32 {
    let from = all.partition_point(|it| it.line < lines.start);
    let mut strongest: BTreeMap<usize, f32> = BTreeMap::new();
    for other in all[from..].iter().take_while(|it| it.line <= lines.end) {
        if other.lead != own.lead {
            let known = strongest.entry(other.lead).or_default();
            *known = known.max(other.strength);
        }
    }
    strongest.values().sum()
}

fn best(lead: &Lead, mut sites: Vec<Site>, limit: usize) -> Vec<Snippet> {
    sites.sort_by(|a, b| b.worth.total_cmp(&a.worth));
    let mut taken: Vec<Site> = Vec::new();
    let mut in_file: HashMap<&str, f32> = HashMap::new();
    for mut site in sites {
        let path = site.opened.file.path.as_str();
        let middle = site.lines.start.midpoint(site.lines.end);
        if !taken.iter().any(|it| it.opened.file.path == path && it.lines.contains(middle)) {
            let earlier = in_file.entry(path).or_default();
            let text = site.opened.file.line(site.line).trim();
            let copies = taken.iter().filter(|it| it.opened.file.line(it.line).trim() == text);
            site.worth /=
                1.0 + 0.12 * *earlier + 0.4 * copies.count().saturating_sub(1).pow(2) as f32;
            *earlier += 1.0;
            taken.push(site);
        }
    }
    let merit = |site: &Site| site.worth / (site.lines.count() as f32).powf(0.15);
    taken.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
    let mut shown = 0;
    let snippets = taken.into_iter().take(limit).map(|site| {
        let worth = 0.7 * site.worth.min(1.3) / (1.0 + shown as f32 / HALVING_LINES);
        shown += site.lines.count() + 2;
        let (file, lines) = (site.opened.file.clone(), site.lines.numbers().collect());
        Snippet { file, lines, worth, why: Why::Uses(lead.name.clone()) }
    });
    snippets.collect()
}
