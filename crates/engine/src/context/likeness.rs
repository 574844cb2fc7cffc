//! How much one line's use of a name says about a change that has the same name.
//!
//! The weights are judgements, checked against real fixes in many languages. Only their order
//! means much.

use repo::{Parsed, Role, Sign, Word, same_name, words};

use super::leads::{Lead, Shape, is_capital, is_compound, is_self};
use super::scope::is_test;
use super::step::{Opened, Spread, Step};

/// From 0 to a little over 1.
pub fn strength(step: &Step, spread: &Spread, opened: &Opened, line: u32) -> f32 {
    let (lead, text) = (spread.lead, opened.file.line(line));
    let written = words(text).filter(|word| word.text == lead.name);
    let fits = written.map(|word| form(lead, word, text) * bond(step, spread, opened, line, word));
    lead.uses * telling(spread) * fits.fold(0.0, f32::max)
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
    let is_in_test = is_test_at(step, file, line);
    match () {
        () if is_in_test && lead.shape == Shape::Touched => 0.83 * opened.affinity.sqrt(),
        () if is_in_test => 0.2,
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
pub fn is_test_at(step: &Step, file: &Parsed, line: u32) -> bool {
    let is_inline = file.outline.around(line).any(|symbol| symbol.name == "tests");
    is_inline || (is_test(&file.path) && !is_test(&step.seed.file.path))
}
