//! A tree of a page's elements. It mends nothing: a tag that is left open fails the test.

use std::collections::BTreeMap;

use html5gum::{Token, Tokenizer};

const VOID: &[&str] = &["br", "col", "hr", "img", "input", "link", "meta", "wbr"];
const UNSEEN: &[&str] = &["head", "noscript", "script", "template"];
const INLINE: &[&str] = &["a", "b", "code", "em", "span", "strong", "time"];

#[derive(Default)]
pub struct Element {
    pub tag: String,
    attributes: BTreeMap<String, String>,
    children: Vec<Node>,
}

enum Node {
    Element(Element),
    Text(String),
}

impl Element {
    pub fn parse(html: &str) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (mut ancestors, mut current) = (Vec::new(), Self::default());
        for Ok(token) in Tokenizer::new(html) {
            match token {
                Token::StartTag(tag) => {
                    let attributes =
                        tag.attributes.iter().map(|(name, value)| (text(name), text(value)));
                    let element = Self {
                        tag: text(&tag.name),
                        attributes: attributes.collect(),
                        children: Vec::new(),
                    };
                    if tag.self_closing || VOID.contains(&element.tag.as_str()) {
                        current.children.push(Node::Element(element));
                    } else {
                        ancestors.push(std::mem::replace(&mut current, element));
                    }
                }
                Token::EndTag(tag) => {
                    assert_eq!(current.tag, text(&tag.name), "the tags do not nest in:\n{html}");
                    let closed =
                        std::mem::replace(&mut current, ancestors.pop().unwrap_or_default());
                    current.children.push(Node::Element(closed));
                }
                Token::String(words) => current.children.push(Node::Text(text(&words))),
                _ => {}
            }
        }
        assert!(ancestors.is_empty(), "<{}> is left open in:\n{html}", current.tag);
        current
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.get(name).map(String::as_str)
    }

    /// The descendants with any of these tags, in the page's order.
    pub fn all(&self, tags: &[&str]) -> Vec<&Self> {
        self.descendants()
            .into_iter()
            .filter(|element| tags.contains(&element.tag.as_str()))
            .collect()
    }

    pub fn with_id(&self, id: &str) -> Option<&Self> {
        self.descendants().into_iter().find(|element| element.attribute("id") == Some(id))
    }

    pub fn is_called(&self, words: &str) -> bool {
        self.attribute("aria-label") == Some(words) || self.text() == words
    }

    pub fn text(&self) -> String {
        self.raw_text().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn raw_text(&self) -> String {
        let text = |node: &Node| match node {
            Node::Text(text) => text.clone(),
            Node::Element(element) if element.is_unseen() => String::new(),
            Node::Element(element) if INLINE.contains(&element.tag.as_str()) => element.raw_text(),
            Node::Element(element) => format!(" {} ", element.raw_text()),
        };
        self.children.iter().map(text).collect()
    }

    fn is_unseen(&self) -> bool {
        UNSEEN.contains(&self.tag.as_str()) || self.attribute("hidden").is_some()
    }

    fn descendants(&self) -> Vec<&Self> {
        let mut found = Vec::new();
        for node in &self.children {
            if let Node::Element(element) = node {
                found.push(element);
                found.extend(element.descendants());
            }
        }
        found
    }
}
