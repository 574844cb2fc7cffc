//! A failed exchange, sorted by what can be done about it.

use std::error::Error;
use std::time::Duration;

use domain::{Failure, FailureKind};

use super::http::{REPLY_LIMIT_MIB, Trouble};
use super::refused::Refused;
use super::{Call, Quirks};
use crate::Provider;
use crate::reach::NotPublic;

/// Each holds what to tell people if nothing more is tried.
pub(crate) enum Fault {
    Final(Failure),
    /// The model wants the request in another shape.
    Adapt(Quirks, Failure),
    Passing {
        failure: Failure,
        rate_limit: bool,
        retry_after: Option<Duration>,
    },
}

impl Fault {
    pub fn into_failure(self) -> Failure {
        let (Self::Final(failure) | Self::Adapt(_, failure) | Self::Passing { failure, .. }) = self;
        failure
    }

    /// For metrics and spans.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Adapt(..) => "reshaped",
            Self::Passing { rate_limit: true, .. } => "rate_limited",
            Self::Final(failure) | Self::Passing { failure, .. } => failure.reason.into(),
        }
    }

    pub(super) fn of(trouble: Trouble, provider: &Provider, call: Option<Call<'_>>) -> Self {
        match trouble {
            Trouble::Refused { status, headers, body } => {
                Refused::new(status.as_u16(), *headers, &body).sort(provider, call)
            }
            Trouble::Transport(error) => Self::of_transport(&error, provider),
            Trouble::NotJson => Self::outage(provider, "sent something other than its API's JSON"),
            Trouble::TooLarge => Self::Final(provider.failure(
                FailureKind::TooLarge,
                &format!("sent a reply over the limit of {REPLY_LIMIT_MIB} MiB"),
                CHOOSE_ANOTHER,
            )),
            Trouble::Unsent => Self::Final(provider.failure(
                FailureKind::Internal,
                "was not called, because the request could not be prepared",
                "Whoever runs Plumbline can report this.",
            )),
        }
    }

    /// reqwest's own message holds the address, which may hold a credential.
    fn of_transport(error: &reqwest::Error, provider: &Provider) -> Self {
        let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
        if causes.any(|cause| cause.is::<NotPublic>()) {
            return provider.misconfigured(NotPublic::PROBLEM).into();
        }
        let problem = match (error.is_connect(), error.is_timeout()) {
            (true, _) => "could not be reached",
            (_, true) => "did not answer in time",
            _ => "closed the connection",
        };
        Self::outage(provider, problem)
    }

    pub(super) fn outage(provider: &Provider, problem: &str) -> Self {
        Self::Passing { failure: down(provider, problem), rate_limit: false, retry_after: None }
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Self::Final(failure)
    }
}

const CHOOSE_ANOTHER: &str = "An administrator can choose another `model`.";

pub(super) fn down(provider: &Provider, problem: &str) -> Failure {
    let remedy = match provider.base_url {
        Some(_) => "Try again later, or have whoever set it up check its server and `base_url`.",
        None => "Try again later. An administrator can set a `fallback_model`.",
    };
    provider.failure(FailureKind::ProviderDown, problem, remedy)
}

pub(super) fn refusal(provider: &Provider) -> Failure {
    provider.failure(FailureKind::Refusal, "refused to review this content", CHOOSE_ANOTHER)
}

pub(super) fn overflow(provider: &Provider) -> Failure {
    let problem = "was sent more than fits the model's context window";
    provider.failure(FailureKind::ContextWindow, problem, CHOOSE_ANOTHER)
}
