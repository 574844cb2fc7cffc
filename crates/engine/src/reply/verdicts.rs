//! The verifier's report.
//!
//! Invariant: a verdict that weakens a finding counts only with a reason.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Listing, Unreadable, number_of, object_schema, text_of};
use crate::text::clean_line;

const MAX_REASON_BYTES: usize = 1000;
/// Far more than one request asks for.
const MAX_ITEMS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Confirm,
    Reject { counter_evidence: String },
    Downgrade,
    Fixed,
}

/// Verdicts by the number in their label.
#[derive(Debug)]
pub struct Verdicts(HashMap<usize, Option<Verdict>>);

/// What a prompt calls the finding at `index`.
pub fn label(index: usize) -> String {
    format!("F{}", index + 1)
}

impl Verdicts {
    /// The verdict on the finding that was given the [`label`] of `index`.
    pub fn on(&self, index: usize) -> Option<Verdict> {
        self.0.get(&(index + 1)).cloned().flatten()
    }
}

impl Listing for Verdicts {
    const LIST: &'static str = "verdicts";

    fn tool() -> llm::Tool {
        let kinds = ["confirm", "reject", "downgrade", "fixed"];
        let verdict = object_schema([
            ("id", json!({"type": "string"})),
            ("verdict", json!({"type": "string", "enum": kinds})),
            ("reason", json!({"type": "string"})),
        ]);
        llm::Tool {
            name: "report_verdicts".into(),
            description: "Ends the check.".into(),
            schema: object_schema([(Self::LIST, json!({"type": "array", "items": verdict}))]),
        }
    }

    fn from_items(items: &[Value], _: &Value) -> Result<Self, Unreadable> {
        let verdicts: HashMap<_, _> = items.iter().take(MAX_ITEMS).filter_map(read).collect();
        if verdicts.is_empty() && !items.is_empty() {
            return Err(Unreadable::NothingUsable("each needs an `id` and a known `verdict`"));
        }
        Ok(Self(verdicts))
    }
}

fn read(item: &Value) -> Option<(usize, Option<Verdict>)> {
    let reason = text_of(item, "reason").map(|reason| clean_line(reason, MAX_REASON_BYTES));
    let verdict = match text_of(item, "verdict")?.trim().to_ascii_lowercase().as_str() {
        "confirm" | "confirmed" => Some(Verdict::Confirm),
        "reject" | "rejected" => {
            reason.map(|counter_evidence| Verdict::Reject { counter_evidence })
        }
        "downgrade" | "downgraded" => reason.map(|_| Verdict::Downgrade),
        "fixed" => reason.map(|_| Verdict::Fixed),
        _ => return None,
    };
    Some((number_of(item, "id")? as usize, verdict))
}
