//! The list from which a provider and its model are chosen together.

use std::collections::HashMap;

use domain::words::capitalized;
use integrations::keys::kind_of;
use integrations::settings::{Source, Stack, fields, is_model_choice};
use llm::Kind;
use store::provider_keys::SavedKey;

use super::rows;
use crate::Result;

/// Each `provider/model`, and its words.
type Options = Vec<(String, String)>;

pub struct ModelChoice {
    /// To inherit, and the present choice if no list has it.
    pub first: Options,
    /// Under each key's name.
    pub lists: Vec<(String, Options)>,
    /// The model in force, and whose choice it is.
    pub in_force: Option<(String, &'static str)>,
    pub is_set_here: bool,
    pub lack: Option<String>,
}

impl ModelChoice {
    pub fn new(
        stack: &Stack,
        keys: &[SavedKey],
        listed: &HashMap<String, Vec<String>>,
        chosen: &str,
    ) -> Result<Self> {
        let (mut lists, mut kinds) = (Vec::new(), HashMap::new());
        for key in keys {
            let (name, kind) = (&*key.name, kind_of(key)?);
            let ids = listed.get(name).into_iter().flatten().map(String::as_str);
            let models = kind.aliases().map(|(alias, _)| alias).chain(ids);
            let option = |model| (format!("{name}/{model}"), words(name, Some(kind), model));
            lists.push((key.name.clone(), Options::from_iter(models.map(option))));
            kinds.insert(name, kind);
        }
        let describe = |name: &str, model: &str| words(name, kinds.get(name).copied(), model);
        let pair = |texts: Vec<String>| match &texts[..] {
            [name, model] if !name.is_empty() => Some(describe(name, model)),
            _ => None,
        };
        let both = || fields().filter(|field| is_model_choice(field));
        let inherited = pair(both().map(|field| field.text(&stack.inherited(field).1)).collect());
        let own =
            pair(both().filter_map(|field| Some(field.text(field.get(&stack.own)?))).collect());

        let mut first = Options::new();
        match stack.source {
            Source::Repository => {
                first.push((String::new(), "Inherit from the organization".into()))
            }
            _ if chosen.is_empty() => first.push((String::new(), "None chosen".into())),
            _ => {}
        }
        let is_listed =
            lists.iter().flat_map(|(_, options)| options).any(|(value, _)| value == chosen);
        let unlisted = chosen.split_once('/').filter(|_| !is_listed);
        first.extend(unlisted.map(|(name, model)| (chosen.to_owned(), describe(name, model))));

        let source = if own.is_some() { stack.source } else { Source::Organization };
        Ok(Self {
            is_set_here: own.is_some(),
            in_force: own.or(inherited).map(|words| (words, rows::name(source))),
            lack: stack.lack(keys).map(|(_, problem)| problem),
            first,
            lists,
        })
    }
}

/// Such as "anthropic · Deep: claude-opus-5-6 · $5.00 in, $25.00 out".
fn words(name: &str, kind: Option<Kind>, model: &str) -> String {
    let Some(kind) = kind else { return format!("{name} (deleted) · {model}") };
    let (id, label) = match kind.alias(model) {
        Some(id) => (id, format!("{}: {id}", capitalized(model))),
        None => (model, model.to_owned()),
    };
    let price = kind.rates(id).map(|[input, output]| format!(" · {input} in, {output} out"));
    format!("{name} · {label}{}", price.unwrap_or_default())
}
