//! The commands that people give in pull request comments.
//!
//! A command is the whole first line, so a quotation or a code span starts nothing.
//! Commands set no options.

use serde::{Deserialize, Serialize};

use crate::FindingId;

/// A reason is repeated in the summary, so it is kept to a few sentences.
const REASON_CHARS: usize = 300;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "lowercase")]
pub enum Command {
    Review,
    /// Without an id, the finding is the one whose thread this is.
    Dismiss {
        id: Option<FindingId>,
        reason: String,
    },
    Waive {
        reason: String,
    },
}

impl Command {
    pub fn parse(comment: &str) -> Option<Self> {
        let ("/review", rest) = first_word(comment.trim_start().lines().next()?) else {
            return None;
        };
        match first_word(rest) {
            ("", _) => Some(Self::Review),
            ("waive", rest) => Some(Self::Waive { reason: reason(rest) }),
            ("dismiss", rest) => {
                let (word, after) = first_word(rest);
                let id = FindingId::parse(word);
                Some(Self::Dismiss { reason: reason(if id.is_some() { after } else { rest }), id })
            }
            _ => None,
        }
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}

fn reason(text: &str) -> String {
    text.trim().chars().filter(|c| !c.is_control()).take(REASON_CHARS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_first_line_is_a_command() {
        for text in ["/review", "/review ", "/review\r\n", "\n /review\r\nplease"] {
            assert_eq!(Command::parse(text), Some(Command::Review), "{text:?}");
        }
        for text in ["> /review", "`/review`", "/reviews", "/review this", "hi\n/review", ""] {
            assert_eq!(Command::parse(text), None, "{text:?}");
        }
    }

    #[test]
    fn a_dismissal_may_leave_out_the_id() {
        let reason = "only in tests".to_owned();
        assert_eq!(
            Command::parse("/review dismiss `0A1B2C3D`  only in tests\r\nmore"),
            Some(Command::Dismiss { id: FindingId::parse("0a1b2c3d"), reason: reason.clone() })
        );
        assert_eq!(
            Command::parse("/review dismiss only in tests"),
            Some(Command::Dismiss { id: None, reason })
        );
    }
}
