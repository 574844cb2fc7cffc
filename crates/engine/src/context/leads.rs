//! The names that are worth following, and how much.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use repo::{Role, Word};

const MAX_LEADS: usize = 100;

/// Words of the languages themselves.
const KEYWORDS: &str = "\
    abstract and any as assert async await begin bool boolean break byte case catch char class \
    const continue crate def default defer define do double dyn elif else elsif end endif ensure \
    enum err Err except export extends false False final finally float fn for foreach from fun func \
    function go goto guard if ifdef ifndef impl implements import in include instanceof int \
    interface internal is it let long loop match mod module mut namespace new nil None not null NULL \
    nullptr number Ok or override Override package pass private protected pub public raise range \
    readonly ref require rescue return self Self sizeof Some static str string String struct super \
    switch then this throw throws trait true True try typedef typeof undefined unless unsigned use \
    using val var virtual void when where while with yield";

#[derive(Clone, Default)]
pub struct Lead {
    pub name: String,
    /// How much its definition is wanted.
    pub definition: f32,
    /// How much its other uses are.
    pub uses: f32,
    pub shape: Shape,
    /// What it is a member of, if that is written.
    pub qualifier: String,
    /// Whether it is given a value, which makes those who read it matter more than those who write.
    pub is_set: bool,
}

/// How a name is written, from the least to the most telling.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// A bare word that the function itself declares.
    #[default]
    Local,
    /// A string that holds one word.
    Key,
    /// A bare word from outside the function.
    Outer,
    Field,
    Method,
    Function,
    /// A type, constant or variant.
    Capital,
    /// The type that the change is in. Those who build one decide what its fields hold.
    Owner,
    /// The name of a definition that the change touches. The qualifier is its owner.
    Touched,
}

#[derive(Default)]
pub struct Leads(BTreeMap<String, Lead>);

impl Leads {
    /// A name that a line with this weight has.
    pub fn note(&mut self, word: Word, weight: f32, is_local: bool) {
        Lead::of(word, weight, is_local).into_iter().for_each(|lead| self.add(lead));
    }

    pub fn add(&mut self, lead: Lead) {
        let known = self.0.entry(lead.name.clone()).or_default();
        let (definition, uses) = (known.definition.max(lead.definition), known.uses.max(lead.uses));
        let is_set = known.is_set || lead.is_set;
        if (lead.weight(), lead.shape) > (known.weight(), known.shape) {
            *known = lead;
        }
        (known.definition, known.uses, known.is_set) = (definition, uses, is_set);
    }

    pub fn any(&self, is_wanted: impl Fn(&Lead) -> bool) -> bool {
        self.0.values().any(is_wanted)
    }

    /// The strongest first.
    pub fn ranked(self) -> Vec<Lead> {
        let mut leads: Vec<_> = self.0.into_values().collect();
        leads.sort_by(|a, b| b.weight().total_cmp(&a.weight()));
        leads.truncate(MAX_LEADS);
        leads
    }
}

impl Lead {
    pub fn new(name: &str, shape: Shape, qualifier: &str, (definition, uses): (f32, f32)) -> Self {
        let (name, qualifier) = (name.to_owned(), qualifier.to_owned());
        Self { name, definition, uses, shape, qualifier, is_set: false }
    }

    pub fn of(word: Word, weight: f32, is_local: bool) -> Option<Self> {
        let shape = Shape::of(word, is_local)?;
        let is_set = word.is_set && shape == Shape::Field;
        let (definition, uses) = match shape {
            Shape::Local => (0.5, 0.2),
            Shape::Key => (0.3, 0.7),
            Shape::Outer | Shape::Field => (0.9, 1.0),
            Shape::Method => (1.0, 0.45),
            Shape::Function => (1.0, 0.65),
            // The member says more than its type.
            Shape::Capital if word.is_qualifier => (0.5, 0.4),
            Shape::Capital | Shape::Owner | Shape::Touched => (0.9, 0.8),
        };
        let qualifier = if let Role::Member(name) = word.role { name } else { "" };
        Some(Self {
            name: word.text.to_owned(),
            definition: definition * weight,
            // A name has one definition and many uses, so a weak lead is followed to few of them.
            uses: uses * if is_set { weight } else { weight.powf(1.5) },
            shape,
            is_set,
            qualifier: qualifier.to_owned(),
        })
    }

    pub fn weight(&self) -> f32 {
        self.definition.max(self.uses)
    }

    /// Whether it is written as a member of the object at hand, or of nothing.
    pub fn is_unqualified(&self) -> bool {
        is_self(&self.qualifier)
            || (self.qualifier.is_empty() && !matches!(self.shape, Shape::Method | Shape::Key))
    }
}

impl Shape {
    fn of(word: Word, is_local: bool) -> Option<Self> {
        Some(match word.role {
            Role::Text => return None,
            Role::Plain if word.is_called && word.text.len() == 1 => Self::Function,
            Role::Plain | Role::Key if is_keyword(word.text) => return None,
            Role::Member(_) if matches!(word.text, "class" | "await" | "prototype") => return None,
            Role::Key => Self::Key,
            // Go and C# capitalize their members too.
            Role::Member(owner)
                if is_capital(word.text) && is_capital(owner) && !word.is_called =>
            {
                Self::Capital
            }
            Role::Member(_) if word.is_called => Self::Method,
            Role::Member(_) => Self::Field,
            Role::Plain if is_capital(word.text) => Self::Capital,
            Role::Plain if word.is_called => Self::Function,
            Role::Plain if is_local => Self::Local,
            Role::Plain => Self::Outer,
        })
    }
}

pub fn is_self(qualifier: &str) -> bool {
    matches!(qualifier, "self" | "Self" | "this" | "static" | "super" | "parent" | "base" | "cls")
}

/// Whether a name is made of several words, which few unrelated things share.
pub fn is_compound(name: &str) -> bool {
    let name = name.trim_matches('_').as_bytes();
    name.windows(2).any(|pair| {
        pair[1] == b'_' || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    })
}

pub fn is_capital(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

pub fn is_keyword(name: &str) -> bool {
    static ALL: LazyLock<HashSet<&str>> = LazyLock::new(|| KEYWORDS.split_whitespace().collect());
    name.len() < 2 || ALL.contains(name)
}
