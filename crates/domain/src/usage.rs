//! Tokens and money. Money is whole millionths of a dollar, so sums are exact.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a review's model calls came to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Usage {
    /// The models that answered.
    pub models: Vec<String>,
    pub calls: u32,
    #[serde(flatten)]
    pub tokens: Tokens,
    /// `None` when a price is unknown, which is not the same as free.
    pub cost_usd: Option<Usd>,
    /// Some of the figures are ours, because the provider gave none or no call was made.
    pub estimated: bool,
}

impl Default for Usage {
    fn default() -> Self {
        let (tokens, cost_usd) = (Tokens::default(), Some(Usd::ZERO));
        Self { models: Vec::new(), calls: 0, tokens, cost_usd, estimated: false }
    }
}

impl Usage {
    pub fn is_nothing(&self) -> bool {
        self.tokens.total() == 0 && self.cost_usd.is_none_or(|cost| cost == Usd::ZERO)
    }
}

impl<'a> Sum<&'a Self> for Usage {
    fn sum<I: Iterator<Item = &'a Self>>(usages: I) -> Self {
        usages.fold(Self::default(), |mut sum, usage| {
            let new = usage.models.iter().filter(|model| !sum.models.contains(model));
            sum.models.extend(new.cloned().collect::<Vec<_>>());
            sum.calls = sum.calls.saturating_add(usage.calls);
            sum.tokens += usage.tokens;
            sum.cost_usd = sum.cost_usd.zip(usage.cost_usd).map(|(sum, cost)| sum + cost);
            sum.estimated |= usage.estimated;
            sum
        })
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.models.is_empty() {
            write!(f, "{}: ", self.models.join(", "))?;
        }
        write!(f, "{} tokens, ", self.tokens.total())?;
        match self.cost_usd {
            Some(cost) => write!(f, "{cost}")?,
            None => f.write_str("cost unknown")?,
        }
        f.write_str(if self.estimated { " (estimated)" } else { "" })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Tokens {
    /// All of the prompt, the two cached kinds included.
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    /// All of the reply, reasoning included.
    pub output_tokens: u64,
}

impl Tokens {
    pub fn total(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.cache_read_tokens = self.cache_read_tokens.saturating_add(more.cache_read_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(more.cache_write_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
    }
}

/// An amount of US dollars. Settings and JSON write it as a plain number.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    ToSchema,
)]
#[serde(try_from = "f64", into = "f64")]
#[schema(value_type = f64)]
pub struct Usd(u64);

#[derive(Debug, thiserror::Error)]
#[error("expected an amount from 0 to a billion dollars, not {0}")]
pub struct NotAnAmount(f64);

impl Usd {
    pub const ZERO: Self = Self(0);

    pub const fn from_micros(micros: u64) -> Self {
        Self(micros)
    }

    pub const fn micros(self) -> u64 {
        self.0
    }
}

impl TryFrom<f64> for Usd {
    type Error = NotAnAmount;

    /// A tiny amount becomes the smallest one, since 0 can mean "no limit".
    fn try_from(dollars: f64) -> Result<Self, NotAnAmount> {
        if !(0.0..=1e9).contains(&dollars) {
            return Err(NotAnAmount(dollars));
        }
        Ok(Self(((dollars * 1e6).round() as u64).max((dollars > 0.0).into())))
    }
}

impl FromStr for Usd {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let dollars = text.trim().trim_start_matches('$').parse::<f64>();
        let dollars = dollars.map_err(|_| "expected dollars, such as 2.50".to_owned())?;
        Self::try_from(dollars).map_err(|error| error.to_string())
    }
}

impl From<Usd> for f64 {
    fn from(amount: Usd) -> Self {
        amount.0 as f64 / 1e6
    }
}

impl Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Usd {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl fmt::Display for Usd {
    /// Cents, or more digits where cents would read as nothing.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = match self.0 {
            0 | 10_000.. => 2,
            100.. => 4,
            _ => 6,
        };
        write!(f, "${:.digits$}", f64::from(*self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_cost_never_reads_as_nothing() {
        let shown = [0, 7, 1_234, 50_000, 5_000_000].map(|micros| Usd(micros).to_string());
        assert_eq!(shown, ["$0.00", "$0.000007", "$0.0012", "$0.05", "$5.00"]);
    }

    #[test]
    fn a_tiny_ceiling_is_not_no_ceiling() {
        assert_eq!(Usd::try_from(1e-9).unwrap(), Usd(1));
        assert!(Usd::try_from(-1.0).is_err());
        assert!(Usd::try_from(f64::NAN).is_err());
    }
}
