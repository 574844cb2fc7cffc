//! Which model a meter's calls go to: one of the panel, the verifier's, or the fallback.
//!
//! Invariant: the fallback takes over from one model, wherever that model sits, and from no other.

use std::collections::BTreeMap;
use std::sync::Arc;

use domain::settings::{Effort, NamedModel};
use domain::{Failure, FailureKind, ReviewSettings};
use parking_lot::Mutex;

use super::Meter;
use crate::cli::Program;
use crate::model::Model;
use crate::{Client, Provider};

pub(super) struct Seats {
    /// Never empty.
    pub panel: Vec<Arc<Seat>>,
    verifier: Arc<Seat>,
    /// For each model that the fallback took over from, the sentence that says so.
    takeovers: Mutex<BTreeMap<(String, String), String>>,
}

pub(super) struct Seat {
    pub model: Arc<Model>,
    fallback: Option<Arc<Model>>,
}

impl Seats {
    pub fn new(
        client: &Client,
        settings: &ReviewSettings,
        providers: &[Provider],
    ) -> Result<Self, Failure> {
        let program = Program::chosen(client.clis(), settings, providers)?;
        let names: Vec<&str> = providers.iter().map(|provider| provider.name.as_str()).collect();
        let choose = |named: NamedModel, effort: Option<Effort>| {
            // With a CLI, only a `provider/model` goes to a provider.
            let is_plain = named.key == "model" || named.provider.is_none();
            let model = match &program {
                Some(program) if is_plain => program.model(named.model, settings)?,
                _ => {
                    let provider = find_provider(providers, named.provider)?;
                    Model::new(provider, named.model.unwrap_or("default"), settings)?
                }
            };
            Ok::<_, Failure>(Arc::new(Model { effort, ..model }))
        };
        let seat = |named, effort| {
            let model = choose(named, effort)?;
            let fallback = settings.fallback(&names).map(|to| choose(to, effort)).transpose()?;
            // A conversation over an API cannot go on in a CLI.
            let can_follow = |to: &Model| to.program.is_none() || model.program.is_some();
            let fallback = fallback.filter(|to| can_follow(to) && name(to) != name(&model));
            Ok::<_, Failure>(Arc::new(Seat { model, fallback }))
        };
        let panel = settings.panel(&names);
        let verifier = settings.verifier(&names).unwrap_or(panel[0]);
        Ok(Self {
            panel: panel.iter().map(|&it| seat(it, settings.effort)).collect::<Result<_, _>>()?,
            verifier: seat(verifier, settings.verifier_effort.or(settings.effort))?,
            takeovers: Mutex::default(),
        })
    }

    /// Every model that may be called.
    pub fn models(&self) -> impl Iterator<Item = &Arc<Model>> {
        self.panel.iter().chain([&self.verifier]).flat_map(|seat| seat.models())
    }

    pub fn takeovers(&self) -> Vec<String> {
        self.takeovers.lock().values().cloned().collect()
    }
}

impl Seat {
    pub fn models(&self) -> impl Iterator<Item = &Arc<Model>> {
        std::iter::once(&self.model).chain(&self.fallback)
    }
}

impl Meter {
    /// One for each of the reviewers' models. A new meter is the first of them.
    pub fn panel(&self) -> Vec<Self> {
        self.0.seats.panel.iter().map(|seat| Self(Arc::clone(&self.0), Arc::clone(seat))).collect()
    }

    pub fn verifier(&self) -> Self {
        Self(Arc::clone(&self.0), Arc::clone(&self.0.seats.verifier))
    }

    /// The id of the model that new work goes to.
    pub fn model_id(&self) -> String {
        self.model().id.clone()
    }

    /// The name of the provider or CLI that the settings chose.
    pub fn provider(&self) -> &str {
        &self.1.model.provider.name
    }

    pub(crate) fn model(&self) -> Arc<Model> {
        let is_taken_over = self.0.seats.takeovers.lock().contains_key(&name(&self.1.model));
        Arc::clone(self.fallback().filter(|_| is_taken_over).unwrap_or(&self.1.model))
    }

    pub(crate) fn fallback(&self) -> Option<&Arc<Model>> {
        self.1.fallback.as_ref()
    }

    /// Hands the rest of this model's work to the fallback, if there is one and it answers this
    /// failure.
    pub(crate) fn fall_back(&self, from: &Arc<Model>, failure: &Failure) -> bool {
        let why = match failure.reason {
            FailureKind::ProviderDown => "stayed unavailable",
            FailureKind::QuotaSpent => "was out of quota",
            _ => return false,
        };
        let Some(to) = self.fallback().filter(|to| !Arc::ptr_eq(to, from)) else {
            return false;
        };
        let sentence = format!("{} took over from {}, which {why}.", to.id, from.id);
        self.0.seats.takeovers.lock().entry(name(from)).or_insert(sentence);
        true
    }

    /// For work that the fallback began in an earlier try, and goes on with.
    pub(crate) fn note_resumed(&self, fallback: &Model) {
        let (to, from) = (&fallback.id, &self.1.model.id);
        self.0.remarks.lock().insert(format!("{to} took over from {from} in an earlier try."));
    }
}

fn name(model: &Model) -> (String, String) {
    (model.provider.name.clone(), model.id.clone())
}

fn find_provider<'a>(
    providers: &'a [Provider],
    name: Option<&str>,
) -> Result<&'a Provider, Failure> {
    let found = match (name, providers) {
        (Some(name), _) => providers.iter().find(|one| one.name.eq_ignore_ascii_case(name)),
        (None, [only]) => Some(only),
        (None, _) => None,
    };
    found.ok_or_else(|| {
        let problem = match name {
            Some(name) => format!("No provider named `{name}` is set up"),
            None => "No provider is chosen".to_owned(),
        };
        FailureKind::Settings
            .because(format!("{problem}. An administrator can add one and name it in `provider`."))
    })
}
