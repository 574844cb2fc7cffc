//! Sorts a provider's errors by what can be done about them.

use std::time::Duration;

use domain::{Failure, FailureKind};

use crate::model::Model;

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

/// How one model differs from what its provider's format allows.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Quirks {
    pub max_completion_tokens: bool,
    pub output_cap: Option<u32>,
}

impl Quirks {
    pub fn learn(&mut self, more: Self) {
        self.max_completion_tokens |= more.max_completion_tokens;
        self.output_cap = self.output_cap.into_iter().chain(more.output_cap).min();
    }
}

pub(super) fn of(model: &Model, status: Option<u16>) -> Fault {
    let say = |kind: FailureKind, what: &str| {
        kind.because(format!("The provider `{}` {what}", model.provider.name))
    };
    let rejected = say(
        FailureKind::RequestRejected,
        "rejected the request. An administrator can check `model`.",
    );
    match status {
        Some(401 | 403) => Fault::Final(say(
            FailureKind::KeyRejected,
            "rejected the key. The key's owner can replace it.",
        )),
        Some(402) => Fault::Final(say(
            FailureKind::QuotaSpent,
            "is out of quota. The key's owner can add credit.",
        )),
        Some(400) => {
            Fault::Adapt(Quirks { max_completion_tokens: true, output_cap: None }, rejected)
        }
        None | Some(408 | 409 | 429 | 500..) => {
            let failure = say(FailureKind::ProviderDown, "is unavailable. Try again later.");
            Fault::Passing { failure, rate_limit: status == Some(429), retry_after: None }
        }
        Some(_) => Fault::Final(rejected),
    }
}
