//! The one way that a model's or an author's text gets into a comment.
//!
//! GitHub loads images, renders HTML and notifies whoever is mentioned, and
//! other bots obey lines such as `/lgtm`, even inside a code block.
//!
//! Invariant: what comes out renders as plain text and code, and nothing else.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// Invisible, and enough to keep a mention, link, command or marker from being one.
const BREAK: &str = "\u{200b}";

/// Paragraphs. Code spans and fenced blocks stay code.
pub fn prose(text: &str) -> String {
    render(&printable(text))
}

/// One line, for a title or a list item.
pub fn line(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    // The leading character keeps the words from opening a block.
    let line = render(&format!(".{}", printable(&words.join(" "))));
    let line = line[1..].trim_start();
    // It may be put at the start of a line, where that would be a command.
    if line.starts_with('/') { format!("\\{line}") } else { line.to_owned() }
}

/// A code span, for a path or a name.
pub fn code(text: &str) -> String {
    let text = printable(text).replace('\n', " ");
    let ticks = "`".repeat(longest_backticks(&text) + 1);
    let pad = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{ticks}{pad}{}{pad}{ticks}", without_markers(&text))
}

/// A fenced block.
pub fn block(language: &str, text: &str) -> String {
    fenced(language, &inert(text))
}

/// Prose in a fenced block, to be copied. A bot that looks for its name in a comment does not see
/// the fence, so what would be live outside it is broken here too.
pub fn copyable(text: &str) -> String {
    let mut broken = String::new();
    for (at, c) in text.char_indices() {
        let opens_word =
            !broken.ends_with(|before: char| before.is_alphanumeric() || before == '/');
        let rest = &text[at + c.len_utf8()..];
        broken.push(c);
        if matches!(c, '@' | '<') && opens_word && rest.starts_with(char::is_alphanumeric)
            || c == '!' && rest.starts_with('[')
        {
            broken.push_str(BREAK);
        }
    }
    block("text", &broken)
}

/// A committable block, unless making the text safe would change what gets committed.
pub fn suggestion(text: &str) -> Option<String> {
    (inert(text).lines().eq(text.lines())).then(|| fenced("suggestion", &inert(text)))
}

fn render(text: &str) -> String {
    let mut out = String::new();
    let mut done = 0;
    for (range, code) in code_in(text) {
        escape(&text[done..range.start], &mut out);
        if code.starts_with('\n') {
            out.truncate(out.trim_end().len());
        }
        out.push_str(&code);
        done = range.end;
    }
    escape(&text[done..], &mut out);
    out.trim().to_owned()
}

/// Where the text holds code, and that code written afresh.
fn code_in(text: &str) -> Vec<(Range<usize>, String)> {
    let mut found = Vec::new();
    let mut events = Parser::new(text).into_offset_iter();
    while let Some((event, range)) = events.next() {
        match event {
            Event::Code(span) => found.push((range, code(&span))),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let lines = events.by_ref().map_while(|(event, _)| match event {
                    Event::Text(lines) => Some(lines.into_string()),
                    _ => None,
                });
                let lines: String = lines.collect();
                found.push((range, format!("\n\n{}\n\n", block(language(&info), &lines))));
            }
            _ => {}
        }
    }
    found
}

/// GitHub does more than colour some languages: it draws them, or offers to commit them.
fn language(info: &str) -> &str {
    const ACTIVE: [&str; 6] = ["suggestion", "mermaid", "math", "geojson", "topojson", "stl"];
    let plain = info.bytes().all(|byte| byte.is_ascii_lowercase());
    if plain && !ACTIVE.contains(&info) { info } else { "" }
}

fn escape(text: &str, out: &mut String) {
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let at_line_start = out.is_empty() || out.ends_with('\n');
        let next = chars.peek().copied().unwrap_or(' ');
        let in_word = out.ends_with(char::is_alphanumeric) && next.is_alphanumeric();
        let starts_markup = match c {
            '\n' if out.ends_with("\n\n") => continue,
            _ if at_line_start && c != '\n' && c.is_whitespace() => continue,
            '_' => !in_word,
            '-' => at_line_start && next != ' ',
            '/' | '=' | ':' => at_line_start,
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '#' | '$' => true,
            _ => false,
        };
        if starts_markup {
            out.push('\\');
        }
        let starts_link = match c {
            '@' | '#' => next.is_alphanumeric(),
            ':' => next == '/',
            '<' => next == '!',
            'w' | 'W' => next == '.' && out.ends_with(['w', 'W']),
            _ => false,
        };
        out.push(c);
        if starts_link {
            out.push_str(BREAK);
        }
    }
}

/// Code in which no line is a command and nothing is one of our markers.
fn inert(text: &str) -> String {
    let lines = without_markers(&printable(text));
    let lines = lines.lines().map(|line| {
        let command = line.trim_start().strip_prefix('/');
        let is_command = command.is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        format!("{}{line}\n", if is_command { BREAK } else { "" })
    });
    lines.collect()
}

fn fenced(language: &str, lines: &str) -> String {
    let fence = "`".repeat(longest_backticks(lines).max(2) + 1);
    format!("{fence}{language}\n{lines}{fence}")
}

fn without_markers(text: &str) -> String {
    text.replace(super::marker::OPENING, &super::marker::OPENING.replace('<', "<\u{200b}"))
}

/// Drops control characters, and those that make text read in another order than it is stored.
fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().filter(|&c| matches!(c, '\n' | '\t') || !(c.is_control() || reorders(c))).collect()
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use pulldown_cmark::Options;

    use super::*;

    #[test]
    fn ordinary_prose_and_code_read_as_written() {
        let text = "`total` reads items_left, then panics (see a.rs:3).\n\n```rust\n0..n\n```";
        assert_eq!(prose(text), text);
        assert_eq!(prose("Vec<u8> and __init__"), r"Vec\<u8\> and \_\_init\_\_");
    }

    #[test]
    fn a_line_that_stands_alone_is_no_command() {
        assert_eq!([line("/approve"), line("\0 /approve")], [r"\/approve"; 2]);
    }

    #[test]
    fn a_fence_outsizes_the_fences_inside_it() {
        assert_eq!(block("", "```\nx"), "````\n```\nx\n````");
        assert_eq!(code("a`b"), "`` a`b ``");
    }

    #[test]
    fn only_we_offer_a_committable_block() {
        assert_eq!(prose("```suggestion\nx\n```"), "```\nx\n```");
        assert_eq!(suggestion("// fine\r\n").as_deref(), Some("```suggestion\n// fine\n```"));
        assert_eq!(suggestion("/approve"), None);
    }

    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "`", "``", "```", "~~~", "\n", "\n\n", "\r", " ", "    ", "\t", "\\", "a", "- ", "1. ", "> ",
        "# ", "---", "===", "|", "*", "_", "[", "]", "(", ")", "!", "<", ">", "&#64;x", "suggestion",
        "![x](https://example.com/p.png)", "<img src=x>", "<details>", "@someone", "/approve",
        "www.example.com", "<!-- plumbline:findings 0a1b2c3d -->", "[x]: https://example.com",
    ];

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn any_text_stays_text(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..14)) {
            let text = pieces.concat();
            for shown in [prose(&text), format!("Title: {}", line(&text)), code(&text)] {
                assert_is_text(&format!("{shown}\n\nEnd"));
            }
        }
    }

    fn assert_is_text(markdown: &str) {
        assert!(!markdown.contains("<!-- plumbline"), "{markdown:?}");
        assert!(!markdown.lines().any(|line| line.trim().starts_with("/a")), "{markdown:?}");
        let mut in_block = false;
        let mut outside = String::new();
        for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    assert_ne!(kind, CodeBlockKind::Fenced("suggestion".into()), "{markdown:?}");
                    in_block = true;
                }
                Event::End(_) => in_block = false,
                Event::Text(text) if !in_block => outside.push_str(&text),
                Event::Code(_) | Event::SoftBreak => outside.push(' '),
                Event::Html(_)
                | Event::InlineHtml(_)
                | Event::Start(Tag::Image { .. } | Tag::Link { .. }) => panic!("{markdown:?}"),
                _ => {}
            }
        }
        assert!(outside.ends_with("End"), "a block was left open in {markdown:?}");
        for live in ["@s", "@x", "://", "www."] {
            assert!(!outside.contains(live), "{markdown:?}");
        }
    }
}
