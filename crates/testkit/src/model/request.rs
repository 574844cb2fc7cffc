//! A request that the scripted model received.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use axum::http::HeaderMap;
use regex::Regex;
use serde_json::Value;

#[derive(Debug, Clone)]
pub struct ModelRequest {
    pub headers: HeaderMap,
    pub body: Value,
}

impl ModelRequest {
    pub fn offers(&self, tool: &str) -> bool {
        self.list("tools").any(|offered| offered["function"]["name"] == tool)
    }

    pub fn system(&self) -> String {
        self.texts("system").join("\n")
    }

    /// Everything that was said as the user.
    pub fn prompt(&self) -> String {
        self.texts("user").join("\n")
    }

    /// The lines that the prompt marks as changed, each with its file. They start with their sign.
    pub fn changed_lines(&self) -> Vec<(String, String)> {
        let (mut path, mut changed) = (String::new(), Vec::new());
        for line in self.prompt().lines() {
            match line.split_once(' ') {
                Some(("##", heading)) => {
                    path = heading.split(" (").next().unwrap_or(heading).into()
                }
                Some((number, code))
                    if number.parse::<u32>().is_ok() && code.starts_with(['+', '-']) =>
                {
                    changed.push((path.clone(), code.to_owned()));
                }
                _ => {}
            }
        }
        changed
    }

    pub fn tool_results(&self) -> Vec<&str> {
        self.texts("tool")
    }

    /// The labels of the findings that a verifier is asked about.
    pub fn labels(&self) -> BTreeSet<String> {
        static LABEL: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u)\bF\d+\b").expect("a valid pattern"));
        LABEL.find_iter(&self.prompt()).map(|label| label.as_str().to_owned()).collect()
    }

    fn texts(&self, role: &str) -> Vec<&str> {
        let said = self.list("messages").filter(|message| message["role"] == role);
        said.filter_map(|message| message["content"].as_str()).collect()
    }

    fn list(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.body[key].as_array().into_iter().flatten()
    }
}
