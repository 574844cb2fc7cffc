//! Proves a key before a review depends on it.

use domain::{Failure, ReviewSettings};
use genai::chat::ChatMessage;

use super::{Backoff, Client, Tries};
use crate::Provider;
use crate::model::Model;
use crate::wire::{self, Request};

/// The least that every provider accepts.
const TINY_OUTPUT_CAP: u32 = 16;

impl Client {
    /// The ids of the provider's models, sorted.
    pub async fn models(&self, provider: &Provider) -> Result<Vec<String>, Failure> {
        provider.validate()?;
        wire::list(self.http(provider.reach)?, provider).await
    }

    /// A listing proves a key but not its credit, so a few tokens are generated as well.
    pub async fn check(&self, provider: &Provider) -> Result<(), Failure> {
        let listed = self.models(provider).await?;
        let name = listed.first().ok_or_else(|| provider.misconfigured("lists no model"))?;
        let model = Model::new(provider, name, &ReviewSettings::default())?;
        let mut request = Request::new(&model, "Reply with one word.", &[]);
        request.push(ChatMessage::user("Ready?"));
        // Someone is waiting for the answer, so an outage is reported and not waited out.
        let once = Backoff { retries: 0, ..self.0.backoff };
        let mut tries = Tries::new(once, self.account(provider), &model);
        while let (Err(fault), _) = self.send(&model, &request, TINY_OUTPUT_CAP).await {
            tries.after(fault)?;
        }
        Ok(())
    }
}
