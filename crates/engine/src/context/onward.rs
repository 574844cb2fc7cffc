//! The names that lead on from a trail's best finds: what a callee calls or changes, what a
//! field's type is, and who calls a caller.

use repo::{Parsed, Role, Word, words};

use super::leads::{Lead, Leads, Shape, is_compound, is_self};
use super::place::locals_of;
use super::seed::Seed;
use super::snippet::{Snippet, Why, function_at, is_constructor};

/// The share of a find's worth that passes to the names on its one telling line. A longer
/// definition explains itself, and passes on less.
const SHARE: f32 = 0.8;

pub fn leads(seed: &Seed, finds: &[Snippet]) -> Vec<Lead> {
    let mut leads = Leads::default();
    for find in finds {
        match &find.why {
            Why::Uses(name) => from_use(find, name, &mut leads),
            _ => from_definition(find, &mut leads),
        }
    }
    let mut leads = leads.ranked();
    leads.retain(|lead| {
        let known = seed.leads.iter().find(|it| it.name == lead.name && it.shape != Shape::Local);
        known.is_none_or(|known| known.weight() < lead.weight())
    });
    leads
}

fn from_definition(Snippet { file, lines, worth, .. }: &Snippet, leads: &mut Leads) {
    let code: Vec<_> = lines.iter().copied().filter(|&it| !file.outline.is_prose(it)).collect();
    let Some(&last) = code.last() else { return };
    let function = function_at(file, last);
    let locals = locals_of(file, function, last);
    let weight = worth * SHARE * (3.0 / code.len().max(3) as f32).sqrt();
    let is_accessor = code.len() <= 4
        && code
            .iter()
            .any(|&line| ["return ", " => "].iter().any(|it| file.line(line).contains(it)));
    for &line in &code {
        for word in words(file.line(line)) {
            let Some(mut lead) = lead_at(file, line, word, weight, locals.contains(word.text))
            else {
                continue;
            };
            let is_state = matches!(lead.shape, Shape::Field | Shape::Outer);
            // Of a type only the types that it names lead anywhere.
            if function.is_some() || is_accessor || lead.shape == Shape::Capital {
                lead.uses = match () {
                    () if lead.is_set => weight * 1.5,
                    () if is_state && is_accessor => weight * 0.8,
                    () => 0.0,
                };
                leads.add(lead);
            }
        }
    }
}

fn from_use(Snippet { file, lines, worth, .. }: &Snippet, name: &str, leads: &mut Leads) {
    let weight = worth * SHARE;
    for &line in lines.iter().filter(|&&line| file.line(line).contains(name)) {
        let others = words(file.line(line)).filter(|word| word.text != name);
        for lead in others.filter_map(|word| lead_at(file, line, word, weight * 0.7, true)) {
            // What is passed to the change matters, and so does who sets it.
            let uses = if lead.shape == Shape::Field { lead.uses } else { 0.0 };
            leads.add(Lead { uses, ..lead });
        }
        // With a name such as `get`, there is no telling whose callers they are.
        if let Some(caller) = function_at(file, line)
            .filter(|it| !is_constructor(it) && (is_compound(&it.name) || it.name.len() > 6))
        {
            leads.add(Lead::new(&caller.name, Shape::Touched, caller.parent(), (0.0, weight)));
        }
    }
}

/// Away from the change, `self` is whatever type the line is in.
fn lead_at(file: &Parsed, line: u32, word: Word, weight: f32, is_local: bool) -> Option<Lead> {
    let mut lead = Lead::of(word, weight, is_local).filter(|lead| lead.shape > Shape::Key)?;
    if matches!(word.role, Role::Member(qualifier) if is_self(qualifier))
        && let Some(function) = function_at(file, line)
    {
        function.parent().clone_into(&mut lead.qualifier);
    }
    Some(lead)
}
