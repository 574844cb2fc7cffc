//! Writes a change's description.

use domain::Failure;
use serde_json::json;

use super::{Topic, prose};
use crate::briefing::MAX_LANGUAGE_BYTES;
use crate::reply::{Report, Unreadable, object_schema};
use crate::text::clean_line;

const SYSTEM: &str = include_str!("../../prompts/describe.txt");

pub async fn describe(topic: Topic<'_>) -> Result<String, Failure> {
    let language = clean_line(&topic.settings.language, MAX_LANGUAGE_BYTES);
    let system = SYSTEM.replace("{language}", &language);
    Ok(topic.ask::<Description>(&system, None, "").await?.0)
}

struct Description(String);

impl Report for Description {
    fn tool() -> llm::Tool {
        llm::Tool {
            name: "report_description".into(),
            description: "Gives the description.".into(),
            schema: object_schema([("description", json!({"type": "string"}))]),
        }
    }

    fn read(answer: llm::Answer) -> Result<Self, Unreadable> {
        Ok(Self(prose(answer, "description")?.0))
    }
}
