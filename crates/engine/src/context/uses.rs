//! Finds callers, tests, and code that shares a field, constant or key with a change.
//!
//! A place counts for more when several of the change's names meet in it, and each further use of
//! one name tells less than the last.

use std::collections::{BTreeMap, HashMap};

use repo::{Lines, Role, Sign, SymbolKind, Word, same_name, words};

use super::leads::{Lead, Shape};
use super::snippet::{Snippet, Why, function_at, window};
use super::trail::{Opened, Spread, Step};

/// Of one name in one file.
const MAX_LINES: usize = 60;
/// Of one name in all.
const MAX_PLACES: usize = 6;
/// What the other names in a place add to its worth, as a share of their own.
const COMPANY: f32 = 0.35;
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
    lines: Lines,
    worth: f32,
}

pub fn find(step: &Step) -> Vec<Snippet> {
    let mut places: BTreeMap<usize, Vec<Place>> = BTreeMap::new();
    for opened in &step.files {
        let all = uses_in(step, opened);
        for own in all.iter().filter(|it| it.strength >= MIN_STRENGTH) {
            let lines = window(&opened.file, own.line);
            let worth = own.strength + COMPANY * company(&all, own, lines).min(3.0 * own.strength);
            places.entry(own.lead).or_default().push(Place { opened, lines, worth });
        }
    }
    places.into_iter().flat_map(|(lead, places)| best(step.leads[lead].lead, places)).collect()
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
            let likeness =
                written.map(|word| likeness(step, spread, opened, line, word)).fold(0.0, f32::max);
            all.push(Use { line, lead, strength: spread.lead.uses * telling(spread) * likeness });
        }
    }
    all.sort_by_key(|it| it.line);
    all
}

/// How much one use of a name says, given how many there are.
fn telling(spread: &Spread) -> f32 {
    match spread.lead.shape {
        Shape::Touched => 0.6 + 0.4 * spread.rarity,
        Shape::Field | Shape::Outer => 0.3 + 0.7 * spread.rarity,
        Shape::Method | Shape::Function if spread.definers == 0 => spread.rarity.powi(3),
        _ => spread.rarity,
    }
}

/// How likely a word is to mean what the lead does, from 0 to a little over 1.
fn likeness(step: &Step, spread: &Spread, opened: &Opened, line: u32, word: Word) -> f32 {
    let (lead, file) = (spread.lead, &*opened.file);
    let enclosing = file.outline.enclosing(line);
    if enclosing.is_some_and(|it| it.line == line && it.name == lead.name)
        || word.sign == Sign::Defined
    {
        return 0.0;
    }
    let qualifier = if let Role::Member(name) = word.role { name } else { "" };
    let is_written_alike = !lead.is_unqualified() && same_name(qualifier, &lead.qualifier);
    let form = match (lead.shape, word.role) {
        (_, Role::Text) => 0.0,
        (Shape::Key, Role::Key) => 1.0,
        (Shape::Key, _) | (_, Role::Key) => 0.5,
        (Shape::Field | Shape::Method, Role::Plain) if !word.is_called && !word.is_set => 0.3,
        (Shape::Field | Shape::Method, Role::Plain) => 0.6,
        (Shape::Method | Shape::Function, _) if !word.is_called => 0.6,
        (Shape::Field | Shape::Outer, _) if word.is_set => 1.15,
        _ => 1.0,
    };
    // A name with one definition means it wherever it is used.
    let is_unique = spread.definers <= 1 && spread.rarity > 0.5 && lead.shape >= Shape::Field;
    let is_test = super::is_test(&file.path) && !super::is_test(&step.seed.file.path)
        || enclosing.is_some_and(|it| it.owner.split('.').any(|name| name == "tests"));
    let is_own = function_at(file, line).is_some_and(|function| {
        function.kind == SymbolKind::Function && step.seed.types.contains(function.parent())
    });
    let bond = match () {
        () if is_test && lead.shape == Shape::Touched => 0.4,
        () if is_test => 0.2,
        () if is_own => 1.0,
        () if is_unique || is_written_alike => opened.affinity.max(0.8),
        () if lead.is_unqualified() && lead.shape < Shape::Function => opened.affinity * 0.6,
        () => opened.affinity * 0.9,
    };
    form * bond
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

fn best(lead: &Lead, mut places: Vec<Place>) -> Vec<Snippet> {
    places.sort_by(|a, b| b.worth.total_cmp(&a.worth));
    let mut taken: Vec<Place> = Vec::new();
    let mut in_file: HashMap<&str, f32> = HashMap::new();
    for mut place in places {
        let path = place.opened.file.path.as_str();
        let middle = place.lines.start.midpoint(place.lines.end);
        if !taken.iter().any(|it| it.opened.file.path == path && it.lines.contains(middle)) {
            let earlier = in_file.entry(path).or_default();
            place.worth /= 1.0 + 0.2 * *earlier;
            *earlier += 1.0;
            taken.push(place);
        }
    }
    taken.sort_by(|a, b| b.worth.total_cmp(&a.worth));
    let ranked = taken.into_iter().take(MAX_PLACES).enumerate();
    let snippets = ranked.map(|(rank, place)| Snippet {
        file: place.opened.file.clone(),
        lines: place.lines.numbers().collect(),
        worth: 0.75 * place.worth.min(1.2) / (1.0 + 0.25 * rank as f32),
        why: Why::Uses(lead.name.clone()),
    });
    snippets.collect()
}
