//! The layers of settings over a hosted repository, and which of them decides each key.

mod save;

use domain::budget::Budgets;
use domain::settings::{Field, Layer, Layers};
use domain::{RepoId, ReviewSettings};
use serde_json::Value;
use store::provider_keys::SavedKey;
use store::{TenantTx, layers};

pub use save::{Edit, Saved};

use crate::keys::kind_of;
use crate::{Result, Terms};

/// These would spend the operator's subscription, or read the operator's files.
const CLOSED: [&str; 2] = ["cli", "prompt.system_file"];

/// The keys that a tenant can set.
pub fn fields() -> impl Iterator<Item = &'static Field> {
    Field::all().iter().filter(|field| !CLOSED.contains(&field.key.as_str()))
}

/// A model means something only with its provider, so the two are chosen together.
pub fn is_model_choice(field: &Field) -> bool {
    matches!(field.key.as_str(), "provider" | "model")
}

/// The most that a tenant can ask for, of what takes up the workers that all tenants share.
pub fn bound(field: &Field) -> Option<u64> {
    match field.key.as_str() {
        "concurrency" => Some(16),
        "max_turns" => Some(50),
        "timeout_secs" => Some(3600),
        _ => None,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    BuiltIn,
    Operator,
    Organization,
    Repository,
}

/// The layers for an organization or one of its repositories.
#[derive(Clone)]
pub struct Stack {
    /// The least specific first.
    above: Vec<(Source, Layer)>,
    pub source: Source,
    pub own: Layer,
}

impl Stack {
    pub async fn read(
        tx: &mut TenantTx,
        terms: &Terms,
        repository: Option<RepoId>,
    ) -> Result<Self> {
        let [shared, own] = layers::read(tx, repository).await?;
        let above = vec![(Source::Operator, terms.review.clone())];
        let organization = Self { above, source: Source::Organization, own: shared };
        Ok(if repository.is_some() { organization.under(own) } else { organization })
    }

    /// What the key is if this place does not set it, and who says so.
    pub fn inherited(&self, field: &Field) -> (Source, Value) {
        let mut above = self.above.iter().rev();
        let set = above.find_map(|(source, layer)| Some((*source, field.get(layer)?.clone())));
        set.unwrap_or_else(|| (Source::BuiltIn, field.default.clone()))
    }

    /// Whether this place can set the key. Budgets are the whole organization's.
    pub fn takes(&self, field: &Field) -> bool {
        self.source != Source::Repository || !Budgets::KEYS.contains(&field.key.as_str())
    }

    /// The organization's, whatever a repository's layer says.
    pub fn budgets(&self) -> Budgets {
        let own = Some(&self.own).filter(|_| self.source != Source::Repository);
        Layers::from_iter(self.above.iter().map(|(_, layer)| layer).chain(own).cloned()).budgets()
    }

    pub(crate) fn layers(&self) -> Layers {
        self.above.iter().map(|(_, layer)| layer).chain([&self.own]).cloned().collect()
    }

    /// Why these settings add up to no model that can review, and the key that is at fault.
    pub fn lack(&self, keys: &[SavedKey]) -> Option<(&'static str, String)> {
        lack(&self.layers().resolve().ok()?, keys)
    }

    fn under(mut self, own: Layer) -> Self {
        self.above.push((self.source, self.own));
        Self { above: self.above, source: Source::Repository, own }
    }
}

pub(crate) fn lack(settings: &ReviewSettings, keys: &[SavedKey]) -> Option<(&'static str, String)> {
    let judge = |provider: Option<&str>, model: &str| {
        let Some(provider) = provider else { return Some("No model is chosen.".to_owned()) };
        let Some(key) = keys.iter().find(|key| key.name == provider) else {
            return Some(format!("The chosen key, `{provider}`, has been deleted."));
        };
        let problem = format!("`{provider}` has no `{model}` alias, and needs a model's id.");
        kind_of(key).ok()?.model_id(model).is_none().then_some(problem)
    };
    let names: Vec<_> = keys.iter().map(|key| key.name.as_str()).collect();
    let mut named = settings.named_models(&names).into_iter();
    named.find_map(|it| Some((it.key, judge(it.provider, it.model.unwrap_or("default"))?)))
}
