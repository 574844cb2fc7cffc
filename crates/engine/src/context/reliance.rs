//! The definitions that a hunk's review depends on, so that a change to one can reopen it.
//!
//! Only the definition around a hunk and those that its changed lines name count. If all that was
//! shown did, nearly every merge from the base would cost tokens.

use std::collections::{BTreeSet, HashMap, HashSet};

use domain::Digest;
use repo::{LineKind, Parsed, Symbol, words};

use super::definitions::Named;
use super::seed::Seed;
use super::snippet::own_lines;

/// A less likely meaning of a name is shown, perhaps, but not relied on.
const MIN_CHANCE: f32 = 0.45;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Definition {
    pub path: String,
    /// As [`Symbol::qualified`] gives it.
    pub name: String,
    pub hash: u64,
}

/// A hash of the definitions with this qualified name, or `None` if the file has none. Line
/// numbers, comments and a type's methods have no part in it.
pub fn definition_hash(file: &Parsed, name: &str) -> Option<u64> {
    let symbols = file.outline.symbols.iter();
    let named = symbols.filter(|it| name.ends_with(&it.name) && it.qualified() == name);
    let lines = named.flat_map(|symbol| own_lines(file, symbol));
    let code =
        lines.filter(|&line| !file.outline.is_prose(line)).map(|it| file.line(it).trim_end());
    let mut code = code.filter(|line| !line.is_empty()).peekable();
    code.peek()?;
    Digest::of(code).as_ref().first_chunk().copied().map(u64::from_be_bytes)
}

/// For each of the seed's hunks.
pub(super) fn of(seed: &Seed, named: &[Named]) -> Vec<Vec<Definition>> {
    let mut hashes = HashMap::new();
    let mut definition = |file: &Parsed, symbol: &Symbol| {
        let (path, name) = (file.path.clone(), symbol.qualified());
        let hash = hashes.entry((path.clone(), name.clone()));
        let hash = (*hash.or_insert_with(|| definition_hash(file, &name)))?;
        Some(Definition { path, name, hash })
    };
    let mut all = vec![BTreeSet::new(); seed.hunks.len()];
    for place in &seed.places {
        all[place.hunk].extend(place.symbol.as_ref().and_then(|it| definition(&seed.file, it)));
    }
    for (hunk, relied_on) in seed.hunks.iter().zip(&mut all) {
        let changed = hunk.lines.iter().filter(|line| line.kind != LineKind::Context);
        let names: HashSet<_> = changed.flat_map(|it| words(&it.text)).map(|it| it.text).collect();
        let meant = named.iter().filter(|it| {
            it.chance >= MIN_CHANCE && it.symbol.name == it.lead && names.contains(it.lead.as_str())
        });
        relied_on.extend(meant.filter_map(|it| definition(&it.file, &it.symbol)));
    }
    all.into_iter().map(Vec::from_iter).collect()
}
