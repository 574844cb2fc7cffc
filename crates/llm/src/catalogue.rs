//! Prices and context windows, as `just catalogue` wrote them.
//!
//! Invariant: an id matches exactly or not at all, a release date aside. A near match could give a
//! dear model a low price, and the ceiling would not hold.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::Kind;
use crate::price::Price;

#[derive(Deserialize)]
pub(crate) struct Entry {
    /// Tokens of prompt.
    pub window: Option<u64>,
    pub price: Price,
}

/// Each entry's JSON by source and id. An entry is parsed only when it is asked for.
static INDEX: LazyLock<HashMap<(&str, &str), &str>> = LazyLock::new(|| {
    let mut index = HashMap::new();
    for line in include_str!("../catalogue/models.tsv").lines() {
        let (source, rest) = line.split_once('\t').expect("three columns");
        let (ids, entry) = rest.split_once('\t').expect("three columns");
        for id in ids.split(' ') {
            index.entry((source, id)).or_insert(entry);
        }
    }
    index
});

/// The price of the `deep` model with the highest rates.
static DEAREST: LazyLock<Price> = LazyLock::new(|| {
    let deep = Kind::ALL.iter().filter_map(|&kind| find(kind, kind.alias("deep")?));
    let prices = deep.map(|entry| entry.price);
    prices.max_by_key(|price| price.worst(100_000, 100_000)).expect("a deep model has a price")
});

pub(crate) fn find(kind: Kind, id: &str) -> Option<Entry> {
    let id = id.to_lowercase();
    let in_source =
        |source| INDEX.get(&(source, id.as_str())).or(INDEX.get(&(source, undated(&id))));
    let entry = kind.row().sources.iter().copied().find_map(in_source)?;
    Some(serde_json::from_str(entry).expect("the catalogue is well formed"))
}

/// What the ceiling assumes of a model with no known price.
pub(crate) fn dearest() -> Price {
    DEAREST.clone()
}

/// `id` without a final `-20261221`, `@20261221` or `-2026-12-21`.
fn undated(id: &str) -> &str {
    let strip = |shape: &str| {
        let (name, tail) = id.split_at_checked(id.len().checked_sub(shape.len())?)?;
        let fits = |(c, wanted): (char, char)| c == wanted || wanted == '#' && c.is_ascii_digit();
        tail.chars().zip(shape.chars()).all(fits).then_some(name)
    };
    ["-20######", "@20######", "-20##-##-##"].into_iter().find_map(strip).unwrap_or(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_parses_and_none_is_free() {
        for (name, entry) in INDEX.iter() {
            let entry: Entry = serde_json::from_str(entry).unwrap();
            assert!(entry.price.worst(1, 1).micros() > 0, "{name:?}");
        }
    }

    #[test]
    fn every_alias_has_a_price_and_a_window() {
        for &kind in Kind::ALL {
            for id in kind.row().aliases {
                assert!(find(kind, id).is_some_and(|entry| entry.window.is_some()), "{kind} {id}");
            }
        }
    }

    #[test]
    fn a_dated_release_is_found_and_a_near_match_is_not() {
        let id = Kind::Anthropic.alias("default").unwrap();
        for suffix in ["-20991231", "@20991231", "-2099-12-31"] {
            assert!(find(Kind::Anthropic, &format!("{id}{suffix}")).is_some(), "{suffix}");
        }
        assert!(find(Kind::Anthropic, &format!("{id}-pro")).is_none());
        assert!(find(Kind::OpenaiCompatible, id).is_none());
    }
}
