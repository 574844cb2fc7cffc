//! The tools that look code up by name: outline, definition, references and impact.
//!
//! Names are matched as they are written, with no types, so two things of one name are not told
//! apart.
//!
//! Invariant: a lookup that did not cover the repository says so, since "nothing" would read as
//! proof that no caller exists.

use std::cmp::Reverse;
use std::collections::{HashSet, VecDeque};

use repo::{Index, Parsed, Role, Sign, Symbol, SymbolKind, words};
use serde_json::Value;

use super::{MAX_HITS, Output, listing, open_to_review};
use crate::code::Code;
use crate::context::{index_of_code, is_test, own_lines};
use crate::prompt;
use crate::reply::text_of;
use crate::text::cut;

/// How much source one call opens.
const MAX_BYTES: usize = 3 << 20;
const MAX_FILES: usize = 40;
const MAX_DEFINITIONS: usize = 5;
const MAX_DEFINITION_LINES: usize = 100;
const MAX_LINE_BYTES: usize = 200;
const MAX_DEPTH: usize = 3;

pub fn outline(code: &Code, path: &str, _: &Value) -> Output {
    open_to_review(code, path)?;
    let file = code.change.head.parse(path).map_err(|error| error.to_string())?;
    let file = file.ok_or("there is no such text file")?;
    let lines = file.outline.symbols.iter().map(|symbol| {
        let (start, end) = (symbol.lines.start, symbol.lines.end);
        format!("{start}-{end} {}\n", shortened(&file, symbol.line).trim_end_matches([' ', '{']))
    });
    Ok(listing(lines.collect(), false))
}

pub fn definition(code: &Code, _: &str, arguments: &Value) -> Output {
    let (mut lookup, owner, name) = Lookup::of(code, arguments)?;
    let files = lookup.open(name, owner, Sign::Declared)?;
    let all = files.iter().flat_map(|file| file.outline.symbols.iter().map(move |it| (file, it)));
    let mut found: Vec<_> = all.filter(|(_, symbol)| symbol.name == name).collect();
    if found.iter().any(|(_, symbol)| symbol.parent() == owner) && !owner.is_empty() {
        found.retain(|(_, symbol)| symbol.parent() == owner);
    }
    if found.is_empty() {
        return Err("no definition was found; it may be a library's, or try `search`".to_owned());
    }
    let mut lines = Vec::new();
    for (rank, &(file, symbol)) in found.iter().take(MAX_HITS).enumerate() {
        let place = format!("{}:{}", prompt::name(&file.path, None), symbol.line);
        lines.push(format!("{place} {}\n", symbol.qualified()));
        if rank < MAX_DEFINITIONS {
            lines.extend(body(file, symbol));
        }
    }
    Ok(listing(lines, lookup.is_cut || found.len() > MAX_HITS))
}

pub fn references(code: &Code, _: &str, arguments: &Value) -> Output {
    let (mut lookup, owner, name) = Lookup::of(code, arguments)?;
    let files = lookup.open(name, owner, Sign::Used)?;
    let hits = files.iter().flat_map(|file| {
        uses(file, name).map(move |line| {
            let within = file.outline.enclosing(line).map(|it| format!(" in {}", it.qualified()));
            let (path, text) = (prompt::name(&file.path, None), shortened(file, line));
            format!("{path}:{line}{}: {}\n", within.unwrap_or_default(), text.trim_start())
        })
    });
    let mut hits: Vec<_> = hits.take(MAX_HITS + 1).collect();
    lookup.is_cut |= hits.len() > MAX_HITS;
    hits.truncate(MAX_HITS);
    Ok(listing(hits, lookup.is_cut))
}

/// The definitions that use a name, then those that use them, nearest first.
pub fn impact(code: &Code, _: &str, arguments: &Value) -> Output {
    let (mut lookup, owner, name) = Lookup::of(code, arguments)?;
    let mut queue = VecDeque::from([(owner.to_owned(), name.to_owned(), 1)]);
    let (mut followed, mut listed) = (HashSet::from([name.to_owned()]), HashSet::new());
    let mut lines = Vec::new();
    while let Some((owner, name, depth)) = queue.pop_front().filter(|_| lines.len() <= MAX_HITS) {
        for file in lookup.open(&name, &owner, Sign::Used)? {
            for line in uses(&file, &name).filter(|&line| !file.outline.is_import(line)) {
                let user = file.outline.enclosing(line);
                let called = user.map_or("(top level)".to_owned(), Symbol::qualified);
                if !listed.insert((file.path.clone(), called.clone())) {
                    continue;
                }
                let path = prompt::name(&file.path, None);
                lines.push(format!("{depth} {path}:{line} {called} uses {name}\n"));
                let Some(user) = user.filter(|_| !is_test(&file.path)) else { continue };
                lookup.is_cut |= depth == MAX_DEPTH;
                if depth < MAX_DEPTH && followed.insert(user.name.clone()) {
                    queue.push_back((user.parent().to_owned(), user.name.clone(), depth + 1));
                }
            }
        }
    }
    lookup.is_cut |= lines.len() > MAX_HITS;
    lines.truncate(MAX_HITS);
    Ok(listing(lines, lookup.is_cut))
}

struct Lookup<'a> {
    code: &'a Code,
    index: Index,
    /// The bytes that it may still open.
    room: usize,
    is_cut: bool,
}

impl<'a> Lookup<'a> {
    /// With the last two parts of a name such as `Cart::total()`.
    fn of(code: &'a Code, arguments: &'a Value) -> Result<(Self, &'a str, &'a str), String> {
        let written = text_of(arguments, "name").unwrap_or_default();
        let written = written.split('(').next().unwrap_or_default();
        let mut parts =
            written.rsplit(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty());
        let name = parts.next().ok_or("`name` is missing")?;
        let owner = parts.next().unwrap_or_default();
        let (index, is_whole) = index_of_code(code, &[owner, name]).map_err(|it| it.to_string())?;
        Ok((Self { code, index, room: MAX_BYTES, is_cut: !is_whole }, owner, name))
    }

    /// The files that have a name with at least this sign. Those that know its owner come first,
    /// and tests last.
    fn open(&mut self, name: &str, owner: &str, least: Sign) -> Result<Vec<Parsed>, String> {
        let (index, head) = (&self.index, &self.code.change.head);
        let mut mentions = index.find(&[name]).concat();
        // A sign is a guess, so with few files to open none is passed over.
        if mentions.len() > MAX_FILES {
            mentions.retain(|mention| mention.sign >= least);
        }
        mentions.sort_by_cached_key(|it| {
            let knows_owner = owner.is_empty() || index.mentions(it.file, owner);
            let sign = if least == Sign::Used { least } else { it.sign };
            (!knows_owner, is_test(index.path(it.file)), Reverse(sign))
        });
        let mut fits = |file| self.room.checked_sub(index.size(file)).map(|it| self.room = it);
        let files = mentions.iter().take(MAX_FILES).filter(|it| fits(it.file).is_some());
        let paths: Vec<_> = files.map(|mention| index.path(mention.file)).collect();
        self.is_cut |= paths.len() < mentions.len();
        let files = head.parse_all(&paths).map_err(|error| error.to_string())?;
        head.save_symbols();
        Ok(files.into_iter().flatten().collect())
    }
}

/// The lines of code that have a name and do not define it.
fn uses<'a>(file: &'a Parsed, name: &'a str) -> impl Iterator<Item = u32> + 'a {
    file.lines_with(name).into_iter().filter(move |&line| {
        let defines =
            || file.outline.enclosing(line).is_some_and(|it| it.line == line && it.name == name);
        let mut written = words(file.line(line)).filter(|word| word.role != Role::Text);
        !file.outline.is_prose(line) && written.any(|word| word.text == name) && !defines()
    })
}

/// A type is given with the first line of each of its methods.
fn body(file: &Parsed, symbol: &Symbol) -> Vec<String> {
    let members = file.outline.symbols.iter().filter(|it| it.kind != SymbolKind::Value);
    let members = members.map(|it| it.line).filter(|&line| symbol.lines.contains(line));
    let mut lines: Vec<_> = own_lines(file, symbol).chain(members).collect();
    lines.sort_unstable();
    lines.dedup();
    lines.retain(|&line| !file.line(line).trim().is_empty());
    let shown = lines.iter().take(MAX_DEFINITION_LINES);
    let shown = shown.map(|&line| prompt::numbered_line(line, ' ', &shortened(file, line)));
    let rest = lines.get(MAX_DEFINITION_LINES);
    shown
        .chain(rest.map(|line| format!("(Lines {line} to {} follow.)\n", symbol.lines.end)))
        .collect()
}

fn shortened(file: &Parsed, line: u32) -> String {
    cut(file.line(line).trim_end(), MAX_LINE_BYTES).replace('\0', "␀")
}
