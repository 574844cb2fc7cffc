//! The names that are worth following, and how much.

use std::collections::BTreeMap;

use repo::{Role, Word};

const MAX_LEADS: usize = 100;

/// Words of the languages themselves.
const KEYWORDS: &str = "\
    abstract and any as assert async await begin bool boolean break byte case catch char class \
    const continue crate def default defer define do double dyn elif else elsif end endif ensure \
    enum err except export extends false False final finally float fn for foreach from fun func \
    function go goto guard if ifdef ifndef impl implements import in include instanceof int \
    interface internal is let long loop match mod module mut namespace new nil None not null NULL \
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
    /// The name of a definition that the change touches. The qualifier is its owner.
    Touched,
}

#[derive(Default)]
pub struct Leads(BTreeMap<String, Lead>);

impl Leads {
    /// A name that a line with this weight has.
    pub fn note(&mut self, word: Word, weight: f32, is_local: bool) {
        let Some(shape) = Shape::of(word, is_local) else { return };
        let (definition, uses) = match shape {
            Shape::Local => (0.5, 0.2),
            Shape::Key => (0.3, 0.7),
            Shape::Outer | Shape::Field => (0.9, 1.0),
            Shape::Method | Shape::Function => (1.0, 0.45),
            Shape::Capital | Shape::Touched => (0.9, 0.8),
        };
        let qualifier = if let Role::Member(name) = word.role { name } else { "" };
        self.add(Lead {
            name: word.text.to_owned(),
            definition: definition * weight,
            uses: uses * weight,
            shape,
            qualifier: qualifier.to_owned(),
        });
    }

    pub fn add(&mut self, lead: Lead) {
        if is_keyword(&lead.name) {
            return;
        }
        let known = self.0.entry(lead.name.clone()).or_default();
        let (definition, uses) = (known.definition.max(lead.definition), known.uses.max(lead.uses));
        if (lead.weight(), lead.shape) > (known.weight(), known.shape) {
            *known = lead;
        }
        (known.definition, known.uses) = (definition, uses);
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
    pub fn weight(&self) -> f32 {
        self.definition.max(self.uses)
    }

    /// Whether it is written as a member of the object at hand, or of nothing.
    pub fn is_unqualified(&self) -> bool {
        let is_self = ["self", "Self", "this", "static", "super", "parent", "base", "cls"];
        is_self.contains(&self.qualifier.as_str())
            || (self.qualifier.is_empty() && !matches!(self.shape, Shape::Method | Shape::Key))
    }
}

impl Shape {
    fn of(word: Word, is_local: bool) -> Option<Self> {
        Some(match word.role {
            Role::Text => return None,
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

pub fn is_capital(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

pub fn is_keyword(name: &str) -> bool {
    static ALL: std::sync::LazyLock<std::collections::HashSet<&str>> =
        std::sync::LazyLock::new(|| KEYWORDS.split_whitespace().collect());
    name.len() < 2 || ALL.contains(name)
}
