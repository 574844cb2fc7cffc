//! The settings form as text, by the names of its controls.
//!
//! A blank control inherits. To set a key to nothing instead, each has a box to tick.

use std::collections::HashMap;

use domain::settings::{Field, Layer};
use integrations::settings::{Stack, fields, is_model_choice};
use serde::Deserialize;
use serde_json::json;

/// Holds `provider/model`. A key's name has no slash.
pub const MODEL: &str = "model";
pub const OTHER_MODEL: &str = "other-model";
pub const SHOWN: &str = "shown";

#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Input(HashMap<String, String>);

pub fn empty_box(field: &Field) -> String {
    format!("{}-empty", field.key)
}

impl Input {
    pub fn of(layer: &Layer) -> Self {
        let mut input = Self::default();
        for field in fields().filter(|field| !is_model_choice(field)) {
            let Some(value) = field.get(layer) else { continue };
            let text = field.text(value);
            let entry = if text.is_empty() {
                (empty_box(field), "true".into())
            } else {
                (field.key.clone(), text)
            };
            input.0.extend([entry]);
        }
        let text = |key| layer.get(&[key])?.as_str();
        if let (Some(provider), Some(model)) = (text("provider"), text("model")) {
            input.0.insert(MODEL.into(), format!("{provider}/{model}"));
        }
        input.set_shown(layer);
        input
    }

    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    pub fn is_emptied(&self, field: &Field) -> bool {
        self.0.contains_key(&empty_box(field))
    }

    pub fn shown(&self) -> Option<Layer> {
        serde_json::from_str(self.get(SHOWN)).ok()
    }

    pub fn set_shown(&mut self, layer: &Layer) {
        self.0.insert(SHOWN.into(), json!(layer).to_string());
    }

    /// `layer` with what was typed, and each problem with its key. What was not sent stays.
    pub fn read(&self, mut layer: Layer, stack: &Stack) -> (Layer, Vec<(&'static str, String)>) {
        let mut problems = Vec::new();
        for field in fields().filter(|field| stack.takes(field)) {
            let Some(text) = self.text_for(field, stack) else { continue };
            match field.parse(&text) {
                Ok(Some(_)) if self.is_emptied(field) => {
                    problems.push((
                        &*field.key,
                        "Clear this field, or untick the box below it.".into(),
                    ));
                }
                Ok(None) if self.is_emptied(field) => field.set(&mut layer, field.empty.clone()),
                Ok(value) => field.set(&mut layer, value),
                Err(problem) => problems.push((&*field.key, problem)),
            }
        }
        (layer, problems)
    }

    fn text_for(&self, field: &Field, stack: &Stack) -> Option<String> {
        if !is_model_choice(field) {
            return self.0.get(&field.key).cloned();
        }
        let (provider, model) = self.0.get(MODEL)?.split_once('/').unwrap_or_default();
        Some(match (field.key.as_str(), self.get(OTHER_MODEL).trim()) {
            ("model", "") => model.to_owned(),
            ("model", other) => other.to_owned(),
            (_, other) if provider.is_empty() && !other.is_empty() => {
                field.text(&stack.inherited(field).1)
            }
            _ => provider.to_owned(),
        })
    }
}
