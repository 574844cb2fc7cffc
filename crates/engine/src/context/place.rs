//! The definition that a change is in, and which of its other lines bear on the change.
//!
//! A line that shares a variable with a changed one is likely to feed it or be fed by it, however
//! far away it is.

use std::collections::{HashMap, HashSet};

use repo::{Family, Lines, Parsed, Role, Sign, Symbol, SymbolKind, Word, words};

use super::leads::{Leads, is_keyword};
use super::snippet::{block, definition, within};

/// The weight of the names on a line that shares a variable with the change, of a field that the
/// function sets elsewhere, and of its other names.
const LINKED: f32 = 0.45;
const OUTPUT: f32 = 0.25;
const FAR: f32 = 0.12;
const SHORT_FUNCTION_LINES: f32 = 35.0;
/// How many lines one variable links.
const MAX_LINKS: usize = 9;
/// How much is shown of the statement that a linked line opens.
const MAX_LINKED_LINES: usize = 6;
/// How much of a function is shown, to either side of a change, in steps of less worth.
const RINGS: [(u32, f32); 3] = [(12, 1.0), (35, 0.55), (80, 0.25)];
/// How far from a change its function is read.
const MAX_REACH: u32 = 150;

/// The part of a hunk that lies in one definition, or in none.
pub struct Place {
    pub hunk: usize,
    pub symbol: Option<Symbol>,
    /// From its first changed line to its last, in the head.
    lines: Lines,
    /// The bare words on those lines.
    variables: HashSet<String>,
}

impl Place {
    pub fn new(hunk: usize, symbol: Option<Symbol>, at: u32) -> Self {
        Self { hunk, symbol, lines: Lines::one(at), variables: HashSet::new() }
    }

    /// Takes in the next changed line, which stands `at` this line of the head.
    pub fn extend(&mut self, at: u32, text: &str) {
        self.lines.end = at;
        self.variables.extend(variables(text).map(|word| word.text.to_owned()));
    }

    /// Whether a line is so near in the same function that it is shown in any case.
    pub fn is_near(&self, line: u32) -> bool {
        self.function().is_some_and(|it| within(it.lines, self.lines, RINGS[1].0).contains(line))
    }

    fn function(&self) -> Option<&Symbol> {
        self.symbol.as_ref().filter(|symbol| symbol.kind == SymbolKind::Function)
    }

    /// The lines of the function, nearest first, and whether each shares a variable with the change.
    fn neighbours(&self, file: &Parsed) -> Vec<(u32, bool)> {
        let Some(function) = self.function() else { return Vec::new() };
        let lines = within(function.lines, self.lines, MAX_REACH).numbers();
        let lines =
            lines.filter(|&line| !self.lines.contains(line) && !file.outline.is_prose(line));
        let mut lines: Vec<_> = lines.map(|line| (line, false)).collect();
        lines.sort_by_key(|&(line, _)| {
            line.abs_diff(self.lines.start).min(line.abs_diff(self.lines.end))
        });
        // A variable that is on every line links only the nearest, and those that set it.
        let mut links = HashMap::new();
        for (line, is_linked) in &mut lines {
            for word in variables(file.line(*line)).filter(|it| self.variables.contains(it.text)) {
                let count = links.entry(word.text).and_modify(|it| *it += 1).or_insert(1);
                *is_linked |= *count <= MAX_LINKS * if word.is_set { 3 } else { 1 };
            }
        }
        lines
    }

    /// Notes the names in the rest of the function.
    pub fn read_around(&self, file: &Parsed, leads: &mut Leads) {
        let locals = locals_of(file, self.function(), self.lines.start);
        let neighbours = self.neighbours(file);
        // In a short function nothing is far.
        let far = FAR * (SHORT_FUNCTION_LINES / neighbours.len() as f32).clamp(1.0, 2.5);
        for (line, is_linked) in neighbours {
            for word in words(file.line(line)) {
                let is_output = word.is_set && matches!(word.role, Role::Member(_));
                let weight = if is_linked {
                    LINKED
                } else if is_output {
                    OUTPUT.max(far)
                } else {
                    far
                };
                leads.note(word, weight, locals.contains(word.text));
            }
        }
    }

    /// Parts of the definition, each with its worth.
    pub fn surroundings(&self, file: &Parsed) -> Vec<(Vec<u32>, f32)> {
        let ring =
            |bounds, (reach, worth)| (within(bounds, self.lines, reach).numbers().collect(), worth);
        match &self.symbol {
            Some(function) if function.kind == SymbolKind::Function => {
                let linked = self.neighbours(file).into_iter().filter(|&(_, is_linked)| is_linked);
                let linked = linked.map(|(line, _)| {
                    (block(file, line).numbers().take(MAX_LINKED_LINES).collect(), 0.4)
                });
                RINGS.map(|step| ring(function.lines, step)).into_iter().chain(linked).collect()
            }
            Some(other) => vec![ring(other.lines, (8, 0.6)), (definition(file, other), 0.4)],
            // Code in a closure, a script or a template.
            None => vec![ring(Lines { start: 1, end: file.line_count() }, (12, 0.3))],
        }
    }
}

fn variables(line: &str) -> impl Iterator<Item = Word<'_>> {
    words(line).filter(|word| word.role == Role::Plain && !word.is_called && !is_keyword(word.text))
}

/// The bare words near a line that are its function's parameters, or are declared in it.
pub fn locals_of<'a>(file: &'a Parsed, function: Option<&Symbol>, near: u32) -> HashSet<&'a str> {
    let Some(function) = function else { return HashSet::new() };
    let body = within(function.lines, Lines::one(near), MAX_REACH).numbers();
    let declared = body.flat_map(|line| {
        let text = file.line(line);
        let binds =
            ["for", "catch", "let ", "if let "].iter().any(|it| text.trim().starts_with(it));
        words(text).filter(move |it| it.is_set || it.sign == Sign::Declared || binds)
    });
    let mut locals: HashSet<_> = (declared.chain(words(file.line(function.line))))
        .filter(|word| word.role == Role::Plain)
        .map(|word| word.text)
        .collect();
    // Java and its like set their own fields by a bare name.
    let has_bare_fields =
        matches!(Family::of(&file.path), Some(Family::Code("c" | "cs" | "java" | "swift")));
    if has_bare_fields {
        let fields = file.outline.symbols.iter().filter(|it| it.kind == SymbolKind::Value);
        fields.for_each(|field| _ = locals.remove(field.name.as_str()));
    }
    locals
}
