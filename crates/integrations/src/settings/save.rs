//! Saves a form of settings.
//!
//! A form sends every key, touched or not, and another admin may have saved since it was shown. So
//! it also sends what it showed, and only the difference is applied.
//!
//! Invariant: nobody overwrites a value that they have not seen.

use domain::Repository;
use domain::settings::{Field, Layer};
use store::audit::{self, Action, Actor};
use store::{TenantTx, layers, provider_keys};

use super::{Source, Stack, bound, fields, is_model_choice};
use crate::{Result, Terms};

pub struct Edit {
    /// The layer as the form showed it. A conflict brings its key up to date, so that saving again
    /// goes through.
    pub shown: Layer,
    pub wanted: Layer,
}

type Problem = (&'static str, String);

pub enum Saved {
    /// The keys that changed.
    Done(Vec<&'static str>),
    /// Each problem with its key. Nothing has changed.
    Refused(Vec<Problem>),
}

impl Edit {
    /// Saves to the repository's layer or, with none, the organization's.
    pub async fn save(
        &mut self,
        mut tx: TenantTx,
        terms: &Terms,
        repository: Option<&Repository>,
        actor: &Actor,
    ) -> Result<Saved> {
        let id = repository.map(|repository| repository.id);
        layers::lock(&mut tx).await?;
        let before = Stack::read(&mut tx, terms, id).await?;
        let mut after = before.clone();
        let mut problems = self.apply(&before.own, &mut after.own);
        let changed = fields().filter(|field| field.get(&before.own) != field.get(&after.own));
        let changed: Vec<_> = changed.map(|field| field.key.as_str()).collect();
        if problems.is_empty() && !changed.is_empty() {
            problems.extend(unusable(&mut tx, &before, &after).await?);
        }
        if !problems.is_empty() {
            return Ok(Saved::Refused(problems));
        }
        if !changed.is_empty() {
            layers::write(&mut tx, id, &after.own).await?;
            let place = repository.map(|name| format!(" in {name}")).unwrap_or_default();
            let event = Action::ChangeSettings.on(changed.join(", ") + &place);
            audit::record(&mut tx, actor, event).await?;
            tx.commit().await?;
        }
        Ok(Saved::Done(changed))
    }

    fn apply(&mut self, now: &Layer, merged: &mut Layer) -> Vec<Problem> {
        let (shown, mut problems) = (self.shown.clone(), Vec::new());
        for field in fields().filter(|field| differ(field, &shown, &self.wanted)) {
            let (key, value) = (field.key.as_str(), field.get(&self.wanted));
            if differ(field, &shown, now) && differ(field, now, &self.wanted) {
                let theirs = field.get(now).map_or("be inherited".to_owned(), |theirs| {
                    format!("`{}`", field.text(theirs).replace('\n', ", "))
                });
                problems.push((
                    key,
                    format!("Someone else has just set this to {theirs}. Save again to use yours."),
                ));
                field.set(&mut self.shown, field.get(now).cloned());
            } else if let Some((most, number)) =
                bound(field).zip(value.and_then(|value| value.as_u64()))
                && !(1..=most).contains(&number)
            {
                problems.push((key, format!("This service allows from 1 to {most}.")));
            }
            field.set(merged, value.cloned());
        }
        problems
    }
}

fn differ(field: &Field, a: &Layer, b: &Layer) -> bool {
    let mut together = fields()
        .filter(|other| other.key == field.key || is_model_choice(field) && is_model_choice(other));
    together.any(|one| one.get(a) != one.get(b))
}

/// With no key there is no model to choose, and the other settings can be made ahead of one.
async fn unusable(tx: &mut TenantTx, before: &Stack, after: &Stack) -> Result<Option<Problem>> {
    let keys = provider_keys::list(tx).await?;
    let lack = |stack: &Stack| {
        let is_off = stack.layers().resolve().is_ok_and(|settings| !settings.enabled);
        stack.lack(&keys).filter(|_| !is_off && !keys.is_empty())
    };
    let own = lack(after);
    if own.is_some() || after.source == Source::Repository {
        return Ok(own);
    }
    let mut repositories = layers::of_repositories(tx).await?;
    repositories.retain(|(_, layer)| !layer.0.is_empty());
    Ok(repositories.into_iter().find_map(|(repository, layer)| {
        let (key, problem) = lack(&after.clone().under(layer.clone()))?;
        let is_new = lack(&before.clone().under(layer)).is_none();
        is_new.then(|| (key, format!("This would stop the reviews of {repository}. {problem}")))
    }))
}
