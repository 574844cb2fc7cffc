//! Outlines a file that no grammar reads.
//!
//! In nearly every language a definition opens with a keyword or a type, and what belongs to it
//! is indented further.

use super::outline::{Lines, Outline, Symbol, SymbolKind};
use super::syntax::{MAX_NAME_BYTES, MAX_NESTING};
use super::words::{Sign, is_comment, words};

const TYPES: &[&str] = &[
    "class",
    "contract",
    "defmodule",
    "enum",
    "interface",
    "message",
    "module",
    "object",
    "struct",
    "trait",
    "type",
];

pub(super) fn outline(text: &str) -> Outline {
    let mut outline = Outline::default();
    // The definitions that have not ended, each with its indentation.
    let mut open: Vec<(usize, usize)> = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let code = line.trim_start();
        if is_comment(code) {
            Lines::one(number).append_to(&mut outline.prose);
            continue;
        } else if code.is_empty() {
            continue;
        }
        let indent = line.len() - code.len();
        let continues = code.starts_with(['{', '}', ')', ']']) || code.trim_end() == "end";
        open.retain(|&(_, own)| own < indent || (own == indent && continues));
        for &(index, _) in &open {
            outline.symbols[index].lines.end = number;
        }
        let name = words(code).find(|word| word.sign == Sign::Defined);
        if let Some(name) = name.filter(|it| it.text.len() <= MAX_NAME_BYTES)
            && open.len() < MAX_NESTING
        {
            let is_type = words(code).take(3).any(|word| TYPES.contains(&word.text));
            let owner = open.last().map(|&(index, _)| outline.symbols[index].qualified());
            open.push((outline.symbols.len(), indent));
            outline.symbols.push(Symbol {
                name: name.text.to_owned(),
                owner: owner.unwrap_or_default(),
                kind: if is_type { SymbolKind::Type } else { SymbolKind::Function },
                lines: Lines::one(number),
                line: number,
            });
        }
    }
    outline
}
