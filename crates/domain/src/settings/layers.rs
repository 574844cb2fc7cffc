//! Merges layers of settings: the most specific one that sets a key wins.
//!
//! The repository file is written by anyone who can merge, so it cannot choose
//! who pays, read the operator's files or raise a limit.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{NamedModel, ReviewSettings};
use crate::budget::{Budgets, Spend};
use crate::toml_file::{FileError, TomlFile};
use crate::{Failure, FailureKind, Usd};

pub const REPOSITORY_FILE: &str = ".plumbline.toml";

pub(super) const CLOSED_TO_REPOSITORIES: [&[&str]; 7] = [
    &["forks"],
    &["provider"],
    &["cli"],
    &["cost_rates"],
    &["daily_tokens"],
    &["monthly_cost_usd"],
    &["prompt", "system_file"],
];

/// The keys that one place sets.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Layer(pub Map<String, Value>);

impl Layer {
    pub fn get(&self, path: &[&str]) -> Option<&Value> {
        let (first, rest) = path.split_first()?;
        rest.iter().try_fold(self.0.get(*first)?, |value, key| value.get(key))
    }

    /// `None` unsets the key, and takes with it a table that is left empty.
    pub fn set(&mut self, path: &[&str], value: Option<Value>) {
        let Some((&first, rest)) = path.split_first() else { return };
        let before = self.0.remove(first);
        let value = if rest.is_empty() {
            value
        } else {
            let mut table = Self(match before {
                Some(Value::Object(table)) => table,
                _ => Map::new(),
            });
            table.set(rest, value);
            (!table.0.is_empty()).then_some(Value::Object(table.0))
        };
        self.0.extend(value.map(|value| (first.to_owned(), value)));
    }
}

/// Layers over the built-in defaults, the least specific first.
#[derive(Debug, Clone, Default)]
pub struct Layers {
    below_file: Vec<Layer>,
    /// It has the last word, over the repository file too.
    overrides: Layer,
}

impl FromIterator<Layer> for Layers {
    fn from_iter<I: IntoIterator<Item = Layer>>(layers: I) -> Self {
        Self { below_file: layers.into_iter().collect(), overrides: Layer::default() }
    }
}

impl Layers {
    /// The defaults and the repository file, under a workflow's inputs.
    pub fn overridden_by(overrides: Layer) -> Self {
        Self { below_file: Vec::new(), overrides }
    }

    /// Puts layers beneath the repository file.
    pub fn over(self, below_file: Vec<Layer>) -> Self {
        Self { below_file, ..self }
    }

    pub fn resolve(&self) -> Result<ReviewSettings, Failure> {
        settle(self.below_file.iter().chain([&self.overrides]))
    }

    /// Of an organization's layers. It reads only the two keys, and compiles no glob.
    pub fn budgets(&self) -> Budgets {
        let [tokens, cost] = Budgets::KEYS
            .map(|key| self.below_file.iter().rev().find_map(|layer| layer.get(&[key])));
        Budgets(Spend {
            tokens: tokens.and_then(Value::as_u64).unwrap_or_default(),
            cost: cost.and_then(|cost| Usd::deserialize(cost).ok()).unwrap_or_default(),
        })
    }

    /// Resolves with the repository file on top. `providers` are the names that exist.
    pub fn resolve_with(&self, file: &[u8], providers: &[&str]) -> Result<ReviewSettings, Failure> {
        let file = TomlFile::new(REPOSITORY_FILE, file)?;
        file.parse::<ReviewSettings>()?;
        let layer: Layer = file.parse()?;
        if let Some(key) = CLOSED_TO_REPOSITORIES.iter().find(|key| layer.get(key).is_some()) {
            return Err(file.error_at(key, "a repository file cannot set this key").into());
        }

        let above = self.resolve()?;
        let mut settings = settle(self.below_file.iter().chain([&layer, &self.overrides]))?;
        for NamedModel { key, provider, .. } in settings.named_models(providers) {
            if let Some(provider) = provider.filter(|name| !above.chooses(name, providers)) {
                let problem =
                    format!("the provider `{provider}` was not chosen for this repository");
                return Err(file.error_at(&[key], problem).into());
            }
        }
        settings.concurrency = settings.concurrency.min(above.concurrency);
        settings.max_turns = settings.max_turns.min(above.max_turns);
        settings.timeout_secs = tighter(settings.timeout_secs, above.timeout_secs);
        settings.max_cost_usd = tighter(settings.max_cost_usd, above.max_cost_usd);
        Ok(settings)
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        FailureKind::Settings.because(error.to_string())
    }
}

fn settle<'a>(layers: impl Iterator<Item = &'a Layer>) -> Result<ReviewSettings, Failure> {
    let mut merged = Map::new();
    for Layer(layer) in layers {
        // These two answer one question, so setting either replaces both.
        if layer.contains_key("provider") || layer.contains_key("cli") {
            merged.remove("provider");
            merged.remove("cli");
        }
        merge(&mut merged, layer);
    }
    serde_path_to_error::deserialize(Value::Object(merged))
        .map_err(|error| FailureKind::Settings.because(format!("Bad setting {error}")))
}

fn merge(under: &mut Map<String, Value>, over: &Map<String, Value>) {
    for (key, value) in over {
        match (under.get_mut(key), value) {
            (Some(Value::Object(under)), Value::Object(over)) => merge(under, over),
            _ => drop(under.insert(key.clone(), value.clone())),
        }
    }
}

/// The lower of two limits, where zero means none.
fn tighter<T: Ord + Default>(a: T, b: T) -> T {
    [a, b].into_iter().filter(|limit| *limit != T::default()).min().unwrap_or_default()
}
