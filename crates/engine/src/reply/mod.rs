//! Reads the two reports that a model may give: findings and verdicts.
//!
//! Models bend a schema in small ways, such as a number in quotes or a word in capitals, and those
//! are forgiven.
//!
//! Invariant: a missing list is not an empty one, nor is a list with no usable item.

mod findings;
pub mod json;
mod verdicts;

use domain::{Failure, FailureKind};
use llm::Answer;
use serde_json::{Map, Value, json};

pub use findings::{Claim, Findings};
pub use verdicts::{Verdict, Verdicts, label};

/// What a conversation ends in.
pub trait Report: Sized + Send + 'static {
    /// The tool that the model calls to give it.
    fn tool() -> llm::Tool;

    fn read(answer: Answer) -> Result<Self, Unreadable>;
}

/// A report that is a list.
pub trait Listing: Sized + Send + 'static {
    /// The name of the list that the report must hold.
    const LIST: &'static str;

    fn tool() -> llm::Tool;

    fn from_items(items: &[Value], report: &Value) -> Result<Self, Unreadable>;
}

impl<L: Listing> Report for L {
    fn tool() -> llm::Tool {
        <Self as Listing>::tool()
    }

    fn read(answer: Answer) -> Result<Self, Unreadable> {
        let report = match answer {
            Answer::Report(report) => report,
            Answer::Text(text) => json::extract(&text, Self::LIST)?,
        };
        let no_list = Unreadable::NoList(Self::LIST);
        match &report[Self::LIST] {
            Value::Array(items) => Self::from_items(items, &report),
            // Some models encode a nested argument twice.
            Value::String(encoded) => {
                let items: Vec<Value> = serde_json::from_str(encoded).map_err(|_| no_list)?;
                Self::from_items(&items, &report)
            }
            _ => Err(no_list),
        }
    }
}

/// Why a reply is no report. It completes the sentence "The reply …", and quotes none of it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("was empty or cut off")]
    Empty,
    #[error("was cut off")]
    CutOff,
    #[error("was not valid JSON")]
    Malformed,
    #[error("held no list of {0}")]
    NoList(&'static str),
    #[error("held no {0}")]
    Lacks(&'static str),
    #[error("held no usable item: {0}")]
    NothingUsable(&'static str),
}

impl From<Unreadable> for Failure {
    fn from(why: Unreadable) -> Self {
        FailureKind::UnreadableReply.because(format!(
            "The model's reply {why}, even when asked again. Run the review again; if this \
             repeats, whoever manages the settings should choose a more capable `model`."
        ))
    }
}

/// An object schema that every provider accepts: all fields required, and no others allowed.
pub fn object_schema(fields: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let (required, schemas): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
    let properties: Map<_, _> = required.iter().map(ToString::to_string).zip(schemas).collect();
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

/// A field's text, unless it is blank.
pub fn text_of<'a>(item: &'a Value, field: &str) -> Option<&'a str> {
    item[field].as_str().filter(|text| !text.trim().is_empty())
}

/// A field's number, which may be in quotes, or the first of a range such as `"3-4"`.
pub fn number_of(item: &Value, field: &str) -> Option<f64> {
    item[field].as_f64().or_else(|| {
        let mut numbers = text_of(item, field)?.split(|c: char| !c.is_ascii_digit() && c != '.');
        numbers.find(|digits| !digits.is_empty())?.parse().ok()
    })
}
