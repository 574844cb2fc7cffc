//! Finds callers, tests, and code that shares a field, constant or key with a change.
//!
//! A place counts for more when several of the change's names meet in it, and each further use of
//! one name tells less than the last.

use std::collections::{BTreeMap, HashMap};

use repo::{Lines, Parsed, Role, Sign, Word, same_name, words};

use super::leads::{Lead, Shape, is_capital, is_compound, is_self};
use super::scope::is_test;
use super::snippet::{Snippet, Why, function_at, is_constructor, window};
use super::step::{Opened, Spread, Step};

/// Of one name in one file.
const MAX_LINES: usize = 60;
/// Of one name in all.
const MAX_PLACES: usize = 8;
const MAX_TESTS: usize = 1;
/// What the other names in a place add to its worth, as a share of their own.
const COMPANY: f32 = 0.45;
/// After this many lines of one name's uses, the next is worth half as much.
const HALVING_LINES: f32 = 58.0;
/// A weaker use is company for others, and no reason to show a place.
const MIN_STRENGTH: f32 = 0.05;

#[derive(Clone, Copy)]
struct Use {
    line: u32,
    lead: usize,
    strength: f32,
}

struct Place<'a> {
    opened: &'a Opened,
    line: u32,
    lines: Lines,
    worth: f32,
}

pub fn find(step: &Step) -> Vec<Snippet> {
    let mut places: BTreeMap<_, Vec<Place>> = BTreeMap::new();
    for opened in &step.files {
        let all = uses_in(step, opened);
        for own in all.iter().filter(|it| it.strength >= MIN_STRENGTH) {
            let lines = window(&opened.file, own.line);
            let worth = own.strength + COMPANY * company(&all, own, lines).min(3.0 * own.strength);
            let worth = worth * kinship(step, &opened.file, own.line, lines);
            // Tests are ranked apart, or callers would crowd them out.
            let is_test = is_test_at(step, &opened.file, own.line);
            if step.is_first || !is_test {
                places.entry((own.lead, is_test)).or_default().push(Place {
                    opened,
                    line: own.line,
                    lines,
                    worth,
                });
            }
        }
    }
    places
        .into_iter()
        .flat_map(|((lead, is_test), places)| {
            best(step.leads[lead].lead, places, if is_test { MAX_TESTS } else { MAX_PLACES })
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
        let name = &spread.lead.name;
        for line in file.lines_with(name).into_iter().filter(is_elsewhere).take(MAX_LINES) {
            let written = words(file.line(line)).filter(|word| word.text == name);
            let likeness = written
                .map(|word| {
                    form(spread.lead, word, file.line(line))
                        * bond(step, spread, opened, line, word)
                })
                .fold(0.0, f32::max);
            all.push(Use { line, lead, strength: spread.lead.uses * telling(spread) * likeness });
        }
    }
    all.sort_by_key(|it| it.line);
    all
}

/// How much one use of a name says, given how many there are.
fn telling(spread: &Spread) -> f32 {
    match spread.lead.shape {
        Shape::Touched | Shape::Owner => 0.6 + 0.4 * spread.rarity,
        // It is a library's, and how others use that seldom matters.
        _ if is_foreign(spread) => 0.7 * spread.rarity.powi(3),
        Shape::Field | Shape::Outer => 0.3 + 0.7 * spread.rarity,
        _ => spread.rarity,
    }
}

/// Many languages do not declare fields, so a field may be ours though no definition was found.
fn is_foreign(spread: &Spread) -> bool {
    let Lead { name, shape, .. } = spread.lead;
    !spread.is_defined
        && (*shape > Shape::Field
            || (is_capital(name) && *shape > Shape::Key && !is_compound(name)))
}

/// How well the way that a word is written fits the lead.
fn form(lead: &Lead, word: Word, line: &str) -> f32 {
    match (lead.shape, word.role) {
        (_, Role::Text) => 0.0,
        _ if word.sign == Sign::Defined && lead.shape > Shape::Field => 0.0,
        (Shape::Owner, _) if !builds(line, word.text) => 0.35,
        (Shape::Key, Role::Key) => 1.0,
        (Shape::Key, _) | (_, Role::Key) => 0.5,
        (Shape::Field | Shape::Method, Role::Plain) if is_compound(word.text) => 0.9,
        (Shape::Field | Shape::Method, Role::Plain) if !word.is_called && !word.is_set => 0.3,
        (Shape::Field | Shape::Method, Role::Plain) => 0.6,
        (Shape::Method | Shape::Function, _) if !word.is_called => 0.6,
        // Those who read what the change writes, and those who write what it reads.
        (Shape::Field | Shape::Outer, _) if word.is_set != lead.is_set => 1.15,
        (Shape::Field, _) if lead.is_set => 0.5,
        _ => 1.0,
    }
}

/// Whether a line makes a value of a type, or a subtype of it.
fn builds(line: &str, name: &str) -> bool {
    line.split_once(name).is_some_and(|(before, after)| {
        let is_header = before.trim_end().ends_with([')', '>', '*']) || before.contains("impl ");
        before.contains("class ")
            || (!is_header
                && ["(", "{", " {", "::new", ".new"].iter().any(|it| after.starts_with(it)))
    })
}

/// How likely a word is to mean the same thing as the lead.
fn bond(step: &Step, spread: &Spread, opened: &Opened, line: u32, word: Word) -> f32 {
    let (lead, file) = (spread.lead, &*opened.file);
    let enclosing = file.outline.enclosing(line);
    if enclosing.is_some_and(|it| it.line == line && it.name == lead.name) {
        return 0.0;
    }
    let qualifier = if let Role::Member(name) = word.role { name } else { "" };
    let owner = enclosing.map_or("", |it| it.parent());
    let is_own = (qualifier.is_empty() || is_self(qualifier))
        && (step.seed.types.contains(owner) || (!owner.is_empty() && owner == lead.qualifier));
    let is_written_alike = !lead.is_unqualified() && same_name(qualifier, &lead.qualifier);
    let is_related = || owner.is_empty() || opened.knows_home || step.seed.parents.contains(owner);
    let names_owner = || {
        lead.shape == Shape::Touched
            && words(file.line(line)).any(|it| same_name(it.text, &lead.qualifier))
    };
    // A name with one definition means it wherever it is used.
    let is_unique = match is_compound(&lead.name) {
        true => spread.definers <= 3,
        false => {
            spread.definers <= 1
                && spread.rarity > 0.5
                && (spread.is_defined || lead.shape == Shape::Touched)
        }
    };
    match () {
        () if is_test_at(step, file, line) => {
            if lead.shape == Shape::Touched {
                0.5 * opened.affinity.sqrt() / 0.6
            } else {
                0.2
            }
        }
        () if is_own => 1.0,
        // Another type's own member of that name.
        () if is_self(qualifier) && is_self(&lead.qualifier) && !is_related() => 0.25,
        () if lead.shape == Shape::Owner => opened.affinity.max(0.85),
        () if is_unique || is_written_alike || names_owner() => opened.affinity.max(0.85),
        () if lead.shape == Shape::Touched => {
            opened.affinity * if spread.definers > 3 { 0.45 } else { 0.7 }
        }
        () if lead.is_unqualified() && lead.shape < Shape::Function => opened.affinity * 0.6,
        () => opened.affinity * 0.8,
    }
}

/// Whether a line is in a test, and the change is not.
fn is_test_at(step: &Step, file: &Parsed, line: u32) -> bool {
    let is_inline = file.outline.around(line).any(|symbol| symbol.name == "tests");
    is_inline || (is_test(&file.path) && !is_test(&step.seed.file.path))
}

/// How much more a place says for being a whole function, and for being the counterpart of one that
/// changed, as a constructor is and as `get_header` is of `remove_header`.
fn kinship(step: &Step, file: &Parsed, line: u32, shown: Lines) -> f32 {
    let Some(function) = function_at(file, line) else { return 0.9 };
    let is_constructor = step.seed.types.contains(function.parent()) && is_constructor(function);
    let mut changed =
        step.seed.places.iter().filter_map(|place| place.symbol.as_ref()).take(MAX_PLACES);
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

fn best(lead: &Lead, mut places: Vec<Place>, limit: usize) -> Vec<Snippet> {
    places.sort_by(|a, b| b.worth.total_cmp(&a.worth));
    let mut taken: Vec<Place> = Vec::new();
    let mut in_file: HashMap<&str, f32> = HashMap::new();
    for mut place in places {
        let path = place.opened.file.path.as_str();
        let middle = place.lines.start.midpoint(place.lines.end);
        if !taken.iter().any(|it| it.opened.file.path == path && it.lines.contains(middle)) {
            let earlier = in_file.entry(path).or_default();
            let text = place.opened.file.line(place.line).trim();
            let copies = taken.iter().filter(|it| it.opened.file.line(it.line).trim() == text);
            place.worth /=
                1.0 + 0.12 * *earlier + 0.4 * copies.count().saturating_sub(1).pow(2) as f32;
            *earlier += 1.0;
            taken.push(place);
        }
    }
    let merit = |place: &Place| place.worth / (place.lines.count() as f32).powf(0.15);
    taken.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
    let mut shown = 0;
    let snippets = taken.into_iter().take(limit).map(|place| {
        let worth = 0.7 * place.worth.min(1.3) / (1.0 + shown as f32 / HALVING_LINES);
        shown += place.lines.count() + 2;
        let (file, lines) = (place.opened.file.clone(), place.lines.numbers().collect());
        Snippet { file, lines, worth, why: Why::Uses(lead.name.clone()) }
    });
    snippets.collect()
}
