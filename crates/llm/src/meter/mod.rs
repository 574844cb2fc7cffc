//! The one gate that a review's model calls pass through.

mod budget;
mod call;
mod run;
mod tab;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use domain::budget::Hold;
use domain::{Failure, FailureKind, ReviewSettings, Tokens, Usage, Usd};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use self::budget::{Budget, Reservation};
use self::tab::Item;
use crate::chat::Chat;
use crate::cli::{Program, Session};
use crate::conversation::Backend;
use crate::model::Model;
use crate::{Client, Conversation, Journal, Provider, Task};

/// Code runs at three to four bytes a token. The lower figure errs towards more tokens.
pub(crate) const BYTES_PER_TOKEN: u64 = 3;
/// What a dry run assumes of each reply.
const TYPICAL_OUTPUT_TOKENS: u64 = 2000;

/// Chooses the model, limits calls in flight, holds the ceiling and counts. Clones share all of it.
#[derive(Clone)]
pub struct Meter(Arc<Shared>);

struct Shared {
    client: Client,
    journal: Arc<dyn Journal>,
    model: Arc<Model>,
    fallback: Option<Arc<Model>>,
    /// Set once the fallback has taken over, to the sentence that says so.
    takeover: OnceLock<String>,
    /// Whether a model was told to report because the ceiling was near.
    hurried: AtomicBool,
    max_turns: u32,
    concurrency: usize,
    in_flight: Semaphore,
    budget: Budget,
    usage: Mutex<Usage>,
}

impl Meter {
    /// `already_spent` is what earlier tries of the same review reserved or spent.
    pub fn new(
        client: &Client,
        settings: &ReviewSettings,
        providers: &[Provider],
        journal: Arc<dyn Journal>,
        already_spent: Usd,
    ) -> Result<Self, Failure> {
        let program = Program::chosen(client.clis(), settings, providers)?;
        let choose = |provider, model: Option<&str>| match (&program, provider) {
            (Some(program), None) => program.model(model, settings),
            _ => Model::new(
                find_provider(providers, provider)?,
                model.unwrap_or("default"),
                settings,
            ),
        };
        let names: Vec<&str> = providers.iter().map(|provider| provider.name.as_str()).collect();
        let fallback = settings.fallback(&names).map(|named| choose(named.provider, named.model));
        let provider = settings.provider.as_deref().filter(|_| program.is_none());
        let model = choose(provider, settings.model.as_deref())?;
        let fallback = fallback.transpose()?;
        let concurrency = settings.concurrency.get() as usize;
        let priced = model.priced && fallback.as_ref().is_none_or(|model| model.priced);
        Ok(Self(Arc::new(Shared {
            client: client.clone(),
            journal,
            model: Arc::new(model),
            fallback: fallback.map(Arc::new),
            takeover: OnceLock::new(),
            hurried: AtomicBool::new(false),
            max_turns: settings.max_turns.get(),
            concurrency,
            in_flight: Semaphore::new(concurrency),
            budget: Budget::new(settings.max_cost_usd, already_spent, priced),
            // Earlier tries are part of what this review cost, though their tokens are not known.
            usage: Mutex::new(Usage {
                cost_usd: (priced || already_spent == Usd::ZERO).then_some(already_spent),
                estimated: already_spent > Usd::ZERO,
                ..Usage::default()
            }),
        })))
    }

    pub fn converse(&self, task: Task) -> Conversation {
        let model = self.model();
        Conversation::new(match model.program {
            Some(_) => Backend::Cli(Box::new(Session::new(self.clone(), model, task))),
            None => Backend::Api(Box::new(Chat::new(self.clone(), task, self.0.max_turns))),
        })
    }

    /// What this meter's calls came to, failed ones included. A saved call adds only its model.
    pub fn usage(&self) -> Usage {
        self.0.usage.lock().clone()
    }

    /// The local CLI that answers, if it is not a provider that does.
    pub fn cli(&self) -> Option<domain::settings::Cli> {
        self.0.model.program.as_ref().map(|program| program.cli)
    }

    /// Sentences for the summary.
    pub fn notes(&self) -> Vec<String> {
        let model = self.model();
        let effortless =
            model.effort.is_some() && !self.0.client.quirks(&model).send_effort(&model);
        let effort = effortless.then(|| format!("`effort` could not be set for {}.", model.id));
        let hurried = self.0.hurried.load(Ordering::Relaxed).then(|| {
            let remedy = self.0.budget.remedy();
            format!("Reading beyond the diff was cut short by the cost ceiling. {remedy}")
        });
        self.0.takeover.get().cloned().into_iter().chain(effort).chain(hurried).collect()
    }

    /// Bytes of first prompt that leave half of the model's window to work in, if it is known.
    pub fn prompt_budget(&self) -> Option<usize> {
        let models = std::iter::once(&self.0.model).chain(&self.0.fallback);
        let window = models.filter_map(|model| model.window).min()?;
        usize::try_from(window / 2 * BYTES_PER_TOKEN).ok()
    }

    /// The price of one call for each prompt, given in bytes. Tool use would add to it.
    pub fn estimate(&self, prompt_sizes: &[usize]) -> Usage {
        let mut usage = Usage { estimated: true, ..Usage::default() };
        let model = &self.0.model;
        name_model(&mut usage, model);
        for &size in prompt_sizes {
            let input_tokens = (size as u64).div_ceil(BYTES_PER_TOKEN);
            let tokens =
                Tokens { input_tokens, output_tokens: TYPICAL_OUTPUT_TOKENS, ..Tokens::default() };
            Item::at_rates(model, tokens, true).add_to(&mut usage);
        }
        usage
    }

    /// The model that new work goes to.
    pub(crate) fn model(&self) -> Arc<Model> {
        let fallback = self.0.takeover.get().and(self.0.fallback.as_ref());
        Arc::clone(fallback.unwrap_or(&self.0.model))
    }

    /// Hands the rest of the review to the fallback, if there is one and it answers this failure.
    pub(crate) fn fall_back(&self, from: &Arc<Model>, failure: &Failure) -> bool {
        let why = match failure.reason {
            FailureKind::ProviderDown => "stayed unavailable",
            FailureKind::QuotaSpent => "was out of quota",
            _ => return false,
        };
        let Some(to) = self.0.fallback.as_ref().filter(|to| !Arc::ptr_eq(to, from)) else {
            return false;
        };
        self.0
            .takeover
            .get_or_init(|| format!("{} took over from {}, which {why}.", to.id, from.id));
        true
    }

    /// Writes a reservation down. A call that the journal refuses takes nothing from the ceiling.
    async fn record<'a>(
        &self,
        hold: &Hold,
        room: Reservation<'a>,
    ) -> Result<Reservation<'a>, Failure> {
        match self.0.journal.reserve(hold).await {
            Ok(()) => Ok(room),
            Err(failure) => {
                room.settle(Usd::ZERO);
                Err(failure)
            }
        }
    }

    pub(crate) fn note_hurry(&self) {
        self.0.hurried.store(true, Ordering::Relaxed);
    }

    pub(crate) fn journal(&self) -> &dyn Journal {
        &*self.0.journal
    }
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

fn name_model(usage: &mut Usage, model: &Model) {
    if !usage.models.contains(&model.id) {
        usage.models.push(model.id.clone());
    }
}
