//! What work would cost, before any of it is done. Prompts are given in bytes.

use domain::{Tokens, Usage, Usd};

use super::tab::Item;
use super::{BYTES_PER_TOKEN, Meter, name_model};

const TYPICAL_OUTPUT_TOKENS: u64 = 2000;

impl Meter {
    /// The price of one call for each prompt, for people to read. Tool use would add to it.
    pub fn estimate<'a>(calls: impl IntoIterator<Item = (&'a Self, usize)>) -> Usage {
        let mut usage = Usage { estimated: true, ..Usage::default() };
        for (meter, size) in calls {
            name_model(&mut usage, &meter.1.model);
            Item::at_rates(&meter.1.model, typical(size), true).add_to(&mut usage);
        }
        usage
    }

    /// What a conversation is likely to take of the ceiling: a round of lookups, and the report.
    pub fn forecast(&self, size: usize) -> Usd {
        let call = self.1.model.price.cost(typical(size));
        call + call
    }

    /// What to tell whoever finds the ceiling too low.
    pub fn remedy(&self) -> &'static str {
        self.0.budget.remedy()
    }
}

fn typical(size: usize) -> Tokens {
    let input_tokens = (size as u64).div_ceil(BYTES_PER_TOKEN);
    Tokens { input_tokens, output_tokens: TYPICAL_OUTPUT_TOKENS, ..Tokens::default() }
}
