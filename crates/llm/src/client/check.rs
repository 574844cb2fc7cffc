//! Proves a key before a review depends on it.
//!
//! Someone is waiting for the answer, so an outage is reported and not waited out.

use std::time::Duration;

use domain::{Failure, FailureKind, ReviewSettings};
use genai::chat::ChatMessage;

use super::{Backoff, Client, Tries};
use crate::model::Model;
use crate::wire::{self, Call, Fault, Request};
use crate::{Kind, Provider};

/// The least that every provider accepts.
const TINY_OUTPUT_CAP: u32 = 16;
const PATIENCE: Duration = Duration::from_secs(60);

impl Client {
    /// The ids of the provider's models, sorted. Vertex and Bedrock list none at the address that
    /// we call, so theirs are the models of the aliases.
    pub async fn models(&self, provider: &Provider) -> Result<Vec<String>, Failure> {
        provider.validate()?;
        let mut ids = if lists_models(provider) {
            let listing = async {
                let (http, credential) = self.access(provider).await?;
                wire::list(http, provider, credential.as_ref()).await
            };
            patiently(provider, async { listing.await.map_err(Fault::into_failure) }).await?
        } else {
            provider.kind.row().aliases.iter().map(|&id| id.to_owned()).collect()
        };
        ids.sort();
        ids.dedup();
        Ok(ids)
    }

    /// A listing proves a key but not its credit, so a few tokens are generated as well. Returns
    /// the listing.
    pub async fn check(&self, provider: &Provider) -> Result<Vec<String>, Failure> {
        let listed = self.models(provider).await?;
        let name = provider.kind.alias("cheap").or(listed.first().map(String::as_str));
        let name = name.ok_or_else(|| provider.misconfigured("lists no model"))?;
        match self.check_model(provider, name).await {
            // The model was our pick, and may be one that this account cannot chat with.
            Err(failure)
                if failure.reason == FailureKind::RequestRejected && lists_models(provider) =>
            {
                Ok(listed)
            }
            result => result.map(|()| listed),
        }
    }

    /// Generates a few tokens with this model.
    pub async fn check_model(&self, provider: &Provider, name: &str) -> Result<(), Failure> {
        let model = Model::new(provider, name, &ReviewSettings::default())?;
        patiently(provider, self.generate(&model)).await
    }

    async fn generate(&self, model: &Model) -> Result<(), Failure> {
        let mut request = Request::new(model, "Reply with one word.", &[]);
        request.push(ChatMessage::user("Ready?"));
        let once = Backoff { retries: 0, ..self.0.backoff };
        let mut tries = Tries::new(once, self.account(&model.provider), model);
        loop {
            let (request, quirks) = (&request, tries.quirks);
            match self.send(Call { model, request, quirks, output_cap: TINY_OUTPUT_CAP }).await {
                (Ok(_), _) => return Ok(()),
                (Err(fault), _) => tries.after(fault)?,
            }
        }
    }
}

fn lists_models(provider: &Provider) -> bool {
    !matches!(provider.kind, Kind::Vertex | Kind::Bedrock)
}

async fn patiently<T>(
    provider: &Provider,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let late =
        |_| provider.failure(FailureKind::ProviderDown, "did not answer", "Try again later.");
    tokio::time::timeout(PATIENCE, work).await.map_err(late)?
}
