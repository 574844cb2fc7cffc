//! The team's own rules: `instructions`, `path_instructions` and what it has taught us.
//!
//! Only the base branch, an administrator or a writer can set one, so they are given as orders.
//!
//! Invariant: a rule for some paths is sent only with those paths.

use domain::ReviewSettings;
use domain::intent::TeamRule;

use crate::prompt::name;
use crate::text::clean;

const MAX_BYTES: usize = 24 * 1024;

pub struct Rules(Vec<TeamRule>);

impl Rules {
    pub fn new(settings: &ReviewSettings, learned: &[TeamRule]) -> Self {
        let general = settings.instructions.clone().map(|text| TeamRule { path: None, text });
        let by_path = (settings.path_instructions.iter())
            .map(|it| TeamRule { path: Some(it.path.clone()), text: it.instructions.clone() });
        let all = general.into_iter().chain(by_path).chain(learned.iter().cloned());
        Self(all.filter(|rule| !rule.text.trim().is_empty()).collect())
    }

    pub fn text(&self, paths: &[&str]) -> String {
        match self.list(paths).as_str() {
            "" => String::new(),
            list => format!("\n# Team rules\n{}\n", clean(list.trim_end(), MAX_BYTES)),
        }
    }

    pub fn overflow(&self, paths: &[&str]) -> Option<String> {
        (self.list(paths).len() > MAX_BYTES).then(|| {
            format!(
                "The team's rules for this change are over {} KiB, and a reviewer is given no \
                 more than that. Whoever manages the settings can shorten them.",
                MAX_BYTES >> 10
            )
        })
    }

    fn list(&self, paths: &[&str]) -> String {
        let item = |rule: &TeamRule| {
            let scope = match &rule.path {
                None => String::new(),
                Some(glob) if paths.iter().any(|path| glob.matches(path)) => {
                    format!("In {}: ", name(glob.as_str(), None))
                }
                Some(_) => return None,
            };
            Some(format!("- {scope}{}\n", Vec::from_iter(rule.text.trim().lines()).join("\n  ")))
        };
        self.0.iter().filter_map(item).collect()
    }
}
