//! A reviewer's report. Its words are cleaned here, once; its path, line and quote are only
//! claims until they are anchored.

use domain::verdict::Tier;
use domain::{Category, DropReason, Dropped, Severity};
use serde_json::{Value, json};
use strum::VariantNames;

use super::{Listing, Unreadable, number_of, object_schema, text_of};
use crate::text::{clean, clean_line};

const MAX_SUMMARY_BYTES: usize = 600;
const MAX_TITLE_BYTES: usize = 200;
const MAX_PATH_BYTES: usize = 500;
const MAX_PROSE_BYTES: usize = 2000;
const MAX_QUOTE_BYTES: usize = 32 * 1024;
const MAX_SUGGESTION_BYTES: usize = 4000;
/// A model that reports more from one group of files is repeating itself.
const MAX_ITEMS: usize = 100;
const UNSTATED_CONFIDENCE: f64 = 0.7;

#[derive(Debug)]
pub struct Findings {
    pub summary: String,
    /// The most severe first.
    pub claims: Vec<Claim>,
    pub unusable: Vec<Dropped>,
}

#[derive(Debug, Clone)]
pub struct Claim {
    pub path: String,
    pub line: Option<u32>,
    /// As the model gave it, secrets included.
    pub quote: String,
    pub severity: Severity,
    pub category: Category,
    pub confidence: f64,
    pub title: String,
    pub impact: String,
    pub fix: String,
    pub suggestion: Option<String>,
    pub grade: Option<Tier>,
}

impl Listing for Findings {
    const LIST: &'static str = "findings";

    fn tool() -> llm::Tool {
        let text = |what: &str| json!({"type": "string", "description": what});
        let finding = object_schema([
            ("path", json!({"type": "string"})),
            ("line", json!({"type": "integer"})),
            ("severity", json!({"type": "string", "enum": Severity::VARIANTS})),
            ("category", json!({"type": "string", "enum": Category::VARIANTS})),
            ("confidence", json!({"type": "number", "description": "0 to 1"})),
            ("title", text("The consequence, in a few words")),
            ("evidence", text("The few faulty lines, copied exactly, without number or sign")),
            ("impact", text("The trigger, and what goes wrong")),
            ("fix", text("What to change")),
            ("suggestion", text("Code to replace exactly the evidence and fix it all, or empty")),
        ]);
        llm::Tool {
            name: "report_findings".into(),
            description: "Ends the review.".into(),
            schema: object_schema([
                ("summary", text("What the change does, in a sentence")),
                (Self::LIST, json!({"type": "array", "items": finding})),
                (
                    "tier",
                    json!({"type": "string", "enum": Tier::VARIANTS, "description": "S is best"}),
                ),
            ]),
        }
    }

    fn from_items(items: &[Value], report: &Value) -> Result<Self, Unreadable> {
        let mut items: Vec<_> = items.iter().collect();
        items.sort_by_cached_key(|item| std::cmp::Reverse(severity(item)));
        let excess = items.len().saturating_sub(MAX_ITEMS);

        let (mut claims, mut unusable, mut first_fault) = (Vec::new(), Vec::new(), None);
        for item in items.into_iter().take(MAX_ITEMS) {
            match Claim::read(item) {
                Ok(claim) => claims.push(claim),
                Err(fault) => {
                    first_fault.get_or_insert(fault);
                    let title = text_of(item, "title").unwrap_or("An item with no title");
                    unusable.push(unusable_item(clean_line(title, MAX_TITLE_BYTES), fault));
                }
            }
        }
        if let Some(fault) = first_fault.filter(|_| claims.is_empty()) {
            return Err(Unreadable::NothingUsable(fault));
        }
        if excess > 0 {
            let detail = format!("only the {MAX_ITEMS} most severe of one report are read");
            unusable.push(unusable_item(format!("{excess} more in the same report"), &detail));
        }
        // The grade goes with the gravest claim, and so falls if that does.
        if let Some(gravest) = claims.first_mut() {
            gravest.grade = text_of(report, "tier").and_then(|tier| tier.trim().parse().ok());
        }
        let summary = clean_line(text_of(report, "summary").unwrap_or_default(), MAX_SUMMARY_BYTES);
        Ok(Self { summary, claims, unusable })
    }
}

impl Claim {
    fn read(item: &Value) -> Result<Self, &'static str> {
        let prose = |field| clean(text_of(item, field).unwrap_or_default().trim(), MAX_PROSE_BYTES);
        let path = text_of(item, "path").ok_or("`path` is missing")?;
        let quote = text_of(item, "evidence").ok_or("`evidence` is missing")?;
        let title = text_of(item, "title").ok_or("`title` is missing")?;
        let category = text_of(item, "category").map(|name| name.trim().replace(['_', ' '], "-"));
        let confidence = number_of(item, "confidence")
            .map(|stated| if stated > 1.0 { stated / 100.0 } else { stated })
            .map_or(UNSTATED_CONFIDENCE, |share| share.clamp(0.0, 1.0));
        Ok(Self {
            path: path.to_owned(),
            line: number_of(item, "line").filter(|line| *line >= 1.0).map(|line| line as u32),
            quote: quote[..quote.floor_char_boundary(MAX_QUOTE_BYTES)].to_owned(),
            severity: severity(item).ok_or("`severity` is not info, minor, major or critical")?,
            category: category.and_then(|name| name.parse().ok()).unwrap_or(Category::Bug),
            confidence,
            title: clean_line(title, MAX_TITLE_BYTES),
            impact: prose("impact"),
            fix: prose("fix"),
            suggestion: text_of(item, "suggestion").and_then(committable),
            grade: None,
        })
    }

    /// The record of a claim whose quote is not in its file.
    pub fn not_found(&self) -> Dropped {
        Dropped {
            path: Some(clean_line(&self.path, MAX_PATH_BYTES)),
            title: self.title.clone(),
            reason: DropReason::QuoteNotFound,
            detail: "the quoted code is not in that file".to_owned(),
        }
    }
}

fn severity(item: &Value) -> Option<Severity> {
    match text_of(item, "severity")?.trim().to_ascii_lowercase().as_str() {
        "high" => Some(Severity::Major),
        "medium" | "low" => Some(Severity::Minor),
        name => name.parse().ok(),
    }
}

/// A suggestion is committed as it stands, so one that cleaning would alter, or that is Markdown
/// and not code, is no suggestion.
fn committable(suggestion: &str) -> Option<String> {
    let code = suggestion.replace("\r\n", "\n").trim_end_matches('\n').to_owned();
    let is_fenced = code.trim_start().starts_with("```");
    (!is_fenced && clean(&code, MAX_SUGGESTION_BYTES) == code).then_some(code)
}

fn unusable_item(title: String, detail: &str) -> Dropped {
    Dropped { path: None, title, reason: DropReason::Unusable, detail: detail.to_owned() }
}
