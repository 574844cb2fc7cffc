//! A model that settings named, with what we know of it.

use domain::settings::Effort;
use domain::{Failure, ReviewSettings, Usd};

use crate::Provider;
use crate::cli::Program;
use crate::price::Price;

/// Small enough for most servers that we know nothing of.
const UNKNOWN_OUTPUT_CAP: u32 = 8192;

pub(crate) struct Model {
    pub provider: Provider,
    /// The CLI that it is reached through, in place of the provider's API.
    pub program: Option<Program>,
    pub id: String,
    pub effort: Option<Effort>,
    /// When `priced` is false, a high rate that only holds the ceiling.
    pub price: Price,
    pub priced: bool,
    /// Tokens of prompt.
    pub window: Option<u64>,
    /// Tokens of reply that we allow, reasoning included.
    pub output_cap: u32,
}

impl Model {
    pub fn new(
        provider: &Provider,
        name: &str,
        settings: &ReviewSettings,
    ) -> Result<Self, Failure> {
        provider.validate()?;
        Self::describe(provider, name, settings)
    }

    /// Needs no key and no address.
    pub fn describe(
        provider: &Provider,
        name: &str,
        settings: &ReviewSettings,
    ) -> Result<Self, Failure> {
        if matches!(name, "cheap" | "default" | "deep") {
            return Err(provider.misconfigured("needs a model id in `model`"));
        }
        let price = settings.cost_rates.get(name).copied().map(Price::flat);
        Ok(Self {
            provider: provider.clone(),
            program: None,
            id: name.to_owned(),
            effort: settings.effort,
            priced: price.is_some(),
            price: price.unwrap_or(Price::flat([8_000_000, 40_000_000].map(Usd::from_micros))),
            window: None,
            output_cap: UNKNOWN_OUTPUT_CAP,
        })
    }
}
