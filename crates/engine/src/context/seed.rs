//! What one file's hunks touch, and the names that lead away from them.
//!
//! Removed lines count as much as added ones: what a change stops doing is where a diff alone
//! tells the least.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use repo::{Family, Hunk, Line, LineKind, Lines, Parsed, Role, Sign, Symbol, SymbolKind, words};

use super::Changed;
use super::leads::{Lead, Leads, Shape, is_keyword};
use super::library::Library;
use super::snippet::{Snippet, Why, definition, function_at, within};

/// The weight of a name that a hunk adds or removes is 1. These are for the other names: on a
/// changed line, on a line that shares a variable with one, in the hunk, and in its function.
const KEPT: f32 = 0.7;
const LINKED: f32 = 0.45;
const NEAR: f32 = 0.35;
const FAR: f32 = 0.15;
/// How much of an enclosing function is shown, to either side of a hunk, in steps of less worth.
const RINGS: [(u32, f32); 3] = [(12, 1.0), (35, 0.55), (80, 0.25)];
/// How far from a hunk its function is read for names.
const MAX_REACH: u32 = 150;
const MAX_LINKED_LINES: usize = 12;

pub struct Seed<'a> {
    /// As it is in the head, or as it was if it is deleted.
    pub file: Rc<Parsed>,
    is_deleted: bool,
    pub hunks: &'a [Hunk],
    /// The number of changed lines.
    pub size: usize,
    pub places: Vec<Place>,
    /// The types that the hunks are in.
    pub types: BTreeSet<String>,
    /// The names in those types' headers, which is where their parents are.
    pub parents: BTreeSet<String>,
    pub leads: Vec<Lead>,
}

/// The part of a hunk that lies in one definition, or in none.
pub struct Place {
    pub hunk: usize,
    pub symbol: Option<Symbol>,
    /// From its first changed line to its last, in the head.
    lines: Lines,
    /// The bare words on those lines.
    variables: HashSet<String>,
}

impl<'a> Seed<'a> {
    /// `None` for a file that is not code.
    pub fn new(library: &Library, changed: Changed<'a>) -> repo::Result<Option<Self>> {
        let (Changed { path, hunks }, code) = (changed, library.code);
        if Family::is_prose(path) || code.barred(path).is_some() || hunks.is_empty() {
            return Ok(None);
        }
        let lines = || hunks.iter().flat_map(|hunk| &hunk.lines);
        let old_path = code.changed(path).and_then(|file| file.old_path.as_deref());
        let old = match lines().any(|line| line.kind == LineKind::Removed) {
            true => code.change.merge_base.parse(old_path.unwrap_or(path))?.map(Rc::new),
            false => None,
        };
        let new = library.open(&[path])?.pop();
        let Some(file) = new.clone().or(old.clone()) else { return Ok(None) };
        let mut seed = Self {
            file,
            is_deleted: new.is_none(),
            hunks,
            size: lines().filter(|line| line.kind != LineKind::Context).count(),
            places: Vec::new(),
            types: BTreeSet::new(),
            parents: BTreeSet::new(),
            leads: Vec::new(),
        };
        let (sides, mut leads) =
            (Sides { old: old.as_deref(), new: new.as_deref() }, Leads::default());
        for (index, hunk) in hunks.iter().enumerate() {
            seed.read(index, hunk, sides, &mut leads);
        }
        seed.places.iter().for_each(|place| place.read_around(&seed.file, &mut leads));
        seed.leads = leads.ranked();
        Ok(Some(seed))
    }

    /// The definitions that the hunks are in, as far as they bear on them.
    pub fn surroundings(&self) -> Vec<Snippet> {
        let places = self.places.iter().filter(|_| !self.is_deleted);
        let parts = places.flat_map(|place| place.surroundings(&self.file));
        let file = || self.file.clone();
        parts
            .map(|(lines, worth)| Snippet { file: file(), lines, worth, why: Why::Surrounds })
            .collect()
    }

    /// Whether a line of the head is shown in the diff.
    pub fn shows(&self, file: &Parsed, line: u32) -> bool {
        let hunk = self.hunks.get(self.hunks.partition_point(|hunk| hunk.new.end <= line));
        file.path == self.file.path && hunk.is_some_and(|hunk| hunk.new.contains(&line))
    }

    fn read(&mut self, index: usize, hunk: &Hunk, sides: Sides, leads: &mut Leads) {
        let balance = balance(hunk);
        let mut locals = HashMap::new();
        let mut at = hunk.new.start;
        for line in &hunk.lines {
            let here = line.new.unwrap_or(at);
            at = line.new.map_or(at, |number| number + 1);
            let Some((file, number)) = sides.of(line) else { continue };
            if file.outline.is_prose(number) || line.text.trim().is_empty() {
                continue;
            }
            let function = function_at(file, number);
            let locals = locals
                .entry((line.new.is_some(), function.map(|it| it.line)))
                .or_insert_with(|| locals_of(file, function, number));
            let is_changed = line.kind != LineKind::Context;
            let share = if file.outline.is_import(number) { NEAR } else { 1.0 };
            for word in words(&line.text) {
                let weight = match balance.get(word.text) {
                    _ if !is_changed => NEAR,
                    Some(0) => KEPT,
                    _ => 1.0,
                };
                leads.note(word, weight * share, locals.contains(word.text));
            }
            if is_changed && !file.outline.is_import(number) {
                leads_from_syntax(&line.text).for_each(|lead| leads.add(lead));
                let symbol = self.touch(file, number, sides.new, leads);
                self.place(index, symbol, here, line);
            }
        }
    }

    /// Notes the definition that a changed line is in, and returns it as the head has it.
    fn touch(
        &mut self,
        file: &Parsed,
        line: u32,
        head: Option<&Parsed>,
        leads: &mut Leads,
    ) -> Option<Symbol> {
        let symbol = function_at(file, line).or(file.outline.enclosing(line))?;
        let kept = head.and_then(|head| {
            let namesakes = head.outline.symbols.iter();
            let namesakes =
                namesakes.filter(|it| it.name == symbol.name && it.owner == symbol.owner);
            namesakes.min_by_key(|it| it.line.abs_diff(symbol.line))
        });
        let (definition, uses) = match kept {
            None => (1.0, 1.0),
            Some(_) if line == symbol.line => (0.5, 1.0),
            Some(_) => (0.4, 0.8),
        };
        let (name, qualifier) = (symbol.name.clone(), symbol.parent().to_owned());
        leads.add(Lead { name, definition, uses, shape: Shape::Touched, qualifier });

        let owner = if symbol.kind == SymbolKind::Type { &symbol.name } else { symbol.parent() };
        if !owner.is_empty() && self.types.insert(owner.to_owned()) {
            let (name, qualifier) = (owner.to_owned(), String::new());
            leads.add(Lead { name, definition: 0.3, uses: 0.3, shape: Shape::Capital, qualifier });
            let headers = file.outline.symbols.iter().filter(|it| it.name == owner);
            let headers = headers.filter(|it| it.kind != SymbolKind::Function);
            let names = headers.flat_map(|it| words(file.line(it.line))).map(|word| word.text);
            self.parents
                .extend(names.filter(|&it| it != owner && !is_keyword(it)).map(str::to_owned));
        }
        kept.cloned()
    }

    fn place(&mut self, hunk: usize, symbol: Option<Symbol>, at: u32, line: &Line) {
        let is_new =
            self.places.last().is_none_or(|last| last.hunk != hunk || last.symbol != symbol);
        if is_new {
            self.places.push(Place {
                hunk,
                symbol,
                lines: Lines::one(at),
                variables: HashSet::new(),
            });
        }
        if let Some(place) = self.places.last_mut() {
            place.lines.end = at;
            place.variables.extend(variables(&line.text).map(str::to_owned));
        }
    }
}

impl Place {
    fn function(&self) -> Option<&Symbol> {
        self.symbol.as_ref().filter(|symbol| symbol.kind == SymbolKind::Function)
    }

    /// The lines of the function, nearest first, and whether each shares a variable with the change.
    fn neighbours(&self, file: &Parsed) -> Vec<(u32, bool)> {
        let Some(function) = self.function() else { return Vec::new() };
        let lines = within(function.lines, self.lines, MAX_REACH).numbers();
        let lines =
            lines.filter(|&line| !self.lines.contains(line) && !file.outline.is_prose(line));
        let is_linked = |line| variables(file.line(line)).any(|it| self.variables.contains(it));
        let mut lines: Vec<_> = lines.map(|line| (line, is_linked(line))).collect();
        lines.sort_by_key(|&(line, _)| {
            line.abs_diff(self.lines.start).min(line.abs_diff(self.lines.end))
        });
        lines
    }

    fn read_around(&self, file: &Parsed, leads: &mut Leads) {
        let (locals, mut linked) = (locals_of(file, self.function(), self.lines.start), 0);
        for (line, is_linked) in self.neighbours(file) {
            linked += usize::from(is_linked);
            let weight = if is_linked && linked <= MAX_LINKED_LINES { LINKED } else { FAR };
            words(file.line(line)).for_each(|it| leads.note(it, weight, locals.contains(it.text)));
        }
    }

    fn surroundings(&self, file: &Parsed) -> Vec<(Vec<u32>, f32)> {
        let ring =
            |bounds, (reach, worth)| (within(bounds, self.lines, reach).numbers().collect(), worth);
        match &self.symbol {
            Some(function) if function.kind == SymbolKind::Function => {
                let linked = self.neighbours(file).into_iter().filter(|&(_, is_linked)| is_linked);
                let linked = linked.take(MAX_LINKED_LINES).map(|(line, _)| (vec![line], 0.4));
                RINGS.map(|step| ring(function.lines, step)).into_iter().chain(linked).collect()
            }
            Some(other) => vec![ring(other.lines, (8, 0.6)), (definition(file, other), 0.4)],
            // Code in a closure, a script or a template.
            None => vec![ring(Lines { start: 1, end: file.line_count() }, (12, 0.3))],
        }
    }
}

#[derive(Clone, Copy)]
struct Sides<'a> {
    old: Option<&'a Parsed>,
    new: Option<&'a Parsed>,
}

impl<'a> Sides<'a> {
    fn of(self, line: &Line) -> Option<(&'a Parsed, u32)> {
        self.new.zip(line.new).or(self.old.zip(line.old))
    }
}

/// How many more times each word is added than removed.
fn balance(hunk: &Hunk) -> HashMap<&str, i32> {
    let mut balance = HashMap::new();
    for line in hunk.lines.iter().filter(|line| line.kind != LineKind::Context) {
        let step = if line.kind == LineKind::Added { 1 } else { -1 };
        words(&line.text).for_each(|word| *balance.entry(word.text).or_default() += step);
    }
    balance
}

fn variables(line: &str) -> impl Iterator<Item = &str> {
    let bare = words(line).filter(|word| word.role == Role::Plain && !word.is_called);
    bare.map(|word| word.text).filter(|name| !is_keyword(name))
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

/// The methods that Python calls without naming them.
fn leads_from_syntax(line: &str) -> impl Iterator<Item = Lead> {
    let implied = [
        ("self[", if line.contains("] = ") { "__setitem__" } else { "__getitem__" }),
        ("del self[", "__delitem__"),
        (" in self:", "__contains__"),
    ];
    implied.into_iter().filter(|(sign, _)| line.contains(sign)).map(|(_, name)| Lead {
        name: name.to_owned(),
        definition: KEPT,
        uses: 0.0,
        shape: Shape::Method,
        qualifier: "self".to_owned(),
    })
}
