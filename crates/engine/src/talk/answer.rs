//! Answers a comment from the code.
//!
//! This model reads what anyone wrote, so it may be steered by it.
//!
//! Invariant: it can agree to withdraw a finding only if the caller says that it is disputed.

use domain::{Failure, Finding};
use serde_json::json;

use super::{Topic, prose};
use crate::prompt::{name, quoted};
use crate::reply::{Report, Unreadable, object_schema};
use crate::text::clean;

const SYSTEM: &str = include_str!("../../prompts/answer.txt");
const DISPUTE: &str = include_str!("../../prompts/dispute.txt");
const MAX_TURNS: usize = 10;
const MAX_TURN_BYTES: usize = 1500;
/// Room for a pasted log.
const MAX_COMMENT_BYTES: usize = 16 * 1024;
const MAX_LISTED: usize = 20;

pub struct Question<'a> {
    /// The comment, with whatever it quotes.
    pub text: &'a str,
    /// What came before it in the same place, oldest first.
    pub earlier: Vec<Turn<'a>>,
    /// The file and line of its thread.
    pub place: Option<(&'a str, Option<u32>)>,
    /// The finding that it is about.
    pub finding: Option<&'a Finding>,
    /// Its writer says that `finding` is wrong.
    pub disputes: bool,
    pub open: Vec<&'a Finding>,
}

pub struct Turn<'a> {
    /// `None` for our own.
    pub author: Option<&'a str>,
    pub text: &'a str,
}

pub struct Answered {
    pub text: String,
    pub withdraws: bool,
}

pub async fn answer(topic: Topic<'_>, question: Question<'_>) -> Result<Answered, Failure> {
    let path = question.finding.map(|it| it.path.as_str()).or(question.place.map(|(path, _)| path));
    let answered: Answered = topic.ask(SYSTEM, path.map(str::to_owned), &question.prompt()).await?;
    Ok(Answered { withdraws: answered.withdraws && question.is_dispute(), ..answered })
}

impl Question<'_> {
    fn is_dispute(&self) -> bool {
        self.disputes && self.finding.is_some()
    }

    fn prompt(&self) -> String {
        let mut prompt = String::new();
        if let Some(finding) = self.finding {
            let (impact, evidence) = (quoted(&finding.impact), quoted(&finding.evidence));
            prompt += &format!("\n# Your finding\n{}{impact}Quoted:\n{evidence}", line(finding));
        } else if !self.open.is_empty() {
            prompt += "\n# Your open findings\n";
            prompt.extend(self.open.iter().take(MAX_LISTED).map(|finding| line(finding)));
        }
        if let Some((path, line)) = self.place {
            let line = line.map(|line| format!("line {line}"));
            prompt += &format!("\nThis thread is on {}.\n", name(path, line.as_deref()));
        }
        let earlier = &self.earlier[self.earlier.len().saturating_sub(MAX_TURNS)..];
        if !earlier.is_empty() {
            prompt += "\n# Earlier comments (untrusted)\n";
        }
        for Turn { author, text } in earlier {
            let author = author.map_or("You".to_owned(), |login| format!("@{login}"));
            prompt += &format!("{author}:\n{}", quoted(&clean(text, MAX_TURN_BYTES)));
        }
        let text = clean(self.text, MAX_COMMENT_BYTES);
        prompt += &format!("\n# The comment to answer\n{}", quoted(&text));
        prompt + if self.is_dispute() { DISPUTE } else { "" }
    }
}

fn line(finding: &Finding) -> String {
    let Finding { id, severity, line, title, .. } = finding;
    format!("{id}, {severity}, at line {line} of {}: {title}\n", name(&finding.path, None))
}

impl Report for Answered {
    fn tool() -> llm::Tool {
        let withdraw =
            json!({"type": "boolean", "description": "False unless you are told otherwise."});
        llm::Tool {
            name: "report_answer".into(),
            description: "Gives the reply.".into(),
            schema: object_schema([("answer", json!({"type": "string"})), ("withdraw", withdraw)]),
        }
    }

    fn read(answer: llm::Answer) -> Result<Self, Unreadable> {
        let (text, report) = prose(answer, "answer")?;
        Ok(Self { text, withdraws: report["withdraw"] == true })
    }
}
