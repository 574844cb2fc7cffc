//! Moves another reviewer's settings into ours, key by key.
//!
//! Invariant: each key of theirs is carried over or listed, and what is carried over is valid.

use domain::ReviewSettings;
use domain::settings::Layer;
use serde_json::Value;

#[derive(Default)]
pub struct Conversion {
    pub layer: Layer,
    pub said: Vec<String>,
}

/// One file that is being converted.
pub struct Source<'a> {
    /// What has not been dealt with.
    theirs: Layer,
    ours: &'a mut Layer,
    left: Vec<String>,
}

impl Conversion {
    pub fn add(&mut self, file: &str, theirs: Layer, rules: impl FnOnce(&mut Source)) {
        let mut source = Source { theirs, ours: &mut self.layer, left: Vec::new() };
        rules(&mut source);
        let Source { theirs, mut left, .. } = source;
        leaves(&theirs.0.into(), "", &mut left);
        self.said.push(format!("Converted {file}."));
        self.said.extend(left.iter().map(|key| format!("  not carried over: {key}")));
    }
}

impl Source<'_> {
    pub fn same(&mut self, theirs: &str, ours: &str) {
        self.carry(theirs, ours, Some);
    }

    pub fn opposite(&mut self, theirs: &str, ours: &str) {
        self.carry(theirs, ours, |value| Some((!value.as_bool()?).into()));
    }

    /// A word in any letter case, which `renames` may turn into one of ours.
    pub fn word(&mut self, theirs: &str, ours: &str, renames: &[(&str, &str)]) {
        self.carry(theirs, ours, |value| {
            let word = value.as_str()?.trim().to_lowercase();
            Some(renames.iter().find(|(from, _)| *from == word).map_or(&*word, |(_, to)| to).into())
        });
    }

    /// `convert` gives `None` for a value that has no counterpart.
    pub fn carry(
        &mut self,
        theirs: &str,
        ours: &str,
        convert: impl FnOnce(Value) -> Option<Value>,
    ) {
        let Some(value) = self.take(theirs) else { return };
        let label = format!("{theirs} = {value}");
        self.put(&label, ours, convert(value));
    }

    /// A list of strings, or one alone. `convert` names our list for each, and its form there.
    pub fn each(&mut self, theirs: &str, convert: impl Fn(&str) -> Option<(&'static str, String)>) {
        let items = match self.take(theirs) {
            Some(Value::Array(items)) => items,
            other => Vec::from_iter(other),
        };
        for item in items {
            let label = format!("{item} in {theirs}");
            match item.as_str().and_then(|text| convert(text.trim())) {
                Some((ours, text)) => self.put(&label, ours, Some([text].into())),
                None => self.left.push(label),
            }
        }
    }

    /// Stands in for a key that the file leaves to its reviewer's default.
    pub fn default(&mut self, theirs: &str, value: impl Into<Value>) {
        if self.peek(theirs).is_none() {
            self.theirs.set(&Vec::from_iter(theirs.split('.')), Some(value.into()));
        }
    }

    pub fn peek(&self, theirs: &str) -> Option<&Value> {
        self.theirs.get(&Vec::from_iter(theirs.split('.')))
    }

    /// Lists and instructions add up. Any other key keeps the first value that it is given.
    pub fn put(&mut self, label: &str, ours: &str, value: Option<Value>) {
        let value = value.and_then(|value| match (self.ours.get(&[ours]), value) {
            (Some(Value::Array(old)), Value::Array(new)) => {
                Some(old.iter().chain(new.iter().filter(|it| !old.contains(it))).cloned().collect())
            }
            (Some(Value::String(old)), Value::String(new)) if ours == "instructions" => {
                Some(format!("{old}\n{new}").into())
            }
            (Some(old), new) if *old != new => None,
            (_, new) => Some(new),
        });
        let is_valid = |value: &Value| {
            serde_json::from_value::<ReviewSettings>(serde_json::json!({ ours: value })).is_ok()
        };
        match value.filter(is_valid) {
            Some(value) => self.ours.set(&[ours], Some(value)),
            None => self.left.push(label.to_owned()),
        }
    }

    /// A blank value says nothing, so nothing is lost with it.
    fn take(&mut self, theirs: &str) -> Option<Value> {
        let value = self.peek(theirs)?.clone();
        self.theirs.set(&Vec::from_iter(theirs.split('.')), None);
        let is_blank =
            value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty);
        (!is_blank).then_some(value)
    }
}

fn leaves(value: &Value, path: &str, found: &mut Vec<String>) {
    match value.as_object() {
        Some(table) => {
            table.iter().for_each(|(key, value)| leaves(value, &format!("{path}.{key}"), found))
        }
        None => found.push(path[1..].to_owned()),
    }
}
