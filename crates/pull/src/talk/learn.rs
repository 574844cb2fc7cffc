//! Turns a writer's words into a rule, and says what was stored.
//!
//! Invariant: a rule's text is what its writer typed. No model words it.

use domain::{BadRule, Given, Rule};

use super::{Response, Standing, Talk, words};
use crate::text::untrusted;

const FORM: &str = "`/review learn RULE`, or `/review learn in tests/: RULE` for some files";

impl Talk<'_> {
    /// The explicit form, which needs no model.
    pub(super) fn learn(&self, given: &Given, text: &str, standing: &Standing<'_>) -> Response {
        if given.by.is_bot {
            return Response::say("Only a person with write access can teach a rule.");
        }
        let own = words::own(text);
        let (paths, text) = scoped(&own).unwrap_or((Vec::new(), &own));
        self.keep(given, text, paths, standing)
    }

    pub(super) fn keep<'a>(
        &self,
        given: &Given,
        text: &str,
        paths: impl IntoIterator<Item = &'a str>,
        standing: &Standing<'_>,
    ) -> Response {
        let Some(rules) = standing.rules else {
            return Response::say(
                "I have no database here to keep a rule in. Add it to `instructions` or \
                 `path_instructions` in `.plumbline.toml`.",
            );
        };
        let edit = standing.rules_page.map_or_else(
            || "Rules are edited and deleted with `plumbline admin rules`.".to_owned(),
            |page| format!("[Edit or delete rules]({page})"),
        );
        let rule = match Rule::new(&engine::redact(text), paths) {
            Ok(rule) => rule,
            Err(problem) => return Response::say(not_stored(&problem)),
        };
        if rules.contains(&rule) {
            return Response::say("This repository has that rule already.");
        } else if rules.len() >= Rule::MAX_IN_A_REPOSITORY {
            let count = rules.len();
            return Response::say(format!(
                "Nothing was stored: this repository has {count} rules, which is the limit. {edit}"
            ));
        }
        let paths: Vec<_> = rule.paths.iter().map(|path| untrusted::code(path)).collect();
        let files = if paths.is_empty() { "this repository".to_owned() } else { paths.join(", ") };
        let text = untrusted::line(&rule.text);
        let source = self.pull.repo.comment_page(self.pull.number, given.origin).into();
        Response {
            rule: Some((rule, source)),
            ..Response::say(format!("Stored for later reviews of {files}:\n\n> {text}\n\n{edit}"))
        }
    }
}

fn not_stored(problem: &BadRule) -> String {
    format!("Nothing was stored. {} Write {FORM}.", untrusted::line(&problem.to_string()))
}

/// Reads `in PATHS: RULE`. "In general: …" names no path, so each must look like one.
fn scoped(own: &str) -> Option<(Vec<&str>, &str)> {
    let (scope, text) = own.split_once(':')?;
    let mut words = scope.split([',', ' ']).filter(|word| !word.is_empty());
    words.next().filter(|first| first.eq_ignore_ascii_case("in"))?;
    let paths =
        words.map(|word| word.contains(['/', '*', '.', '`']).then(|| word.trim_matches('`')));
    Some((paths.collect::<Option<Vec<_>>>().filter(|paths| !paths.is_empty())?, text))
}

/// Matches the one file. Its name came with the change, so all but plain characters become `?`.
pub fn pattern_for(path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte);
    let plain = path.bytes().map(|byte| if is_plain(byte) { char::from(byte) } else { '?' });
    std::iter::once('/').chain(plain).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_looks_like_paths_limits_a_rule() {
        assert_eq!(
            scoped("in tests/, `Makefile` *.md: a: b"),
            Some((vec!["tests/", "Makefile", "*.md"], " a: b"))
        );
        for text in ["In general: no", "in: no", "never in a.rs: no", "in tests/ we allow it"] {
            assert_eq!(scoped(text), None, "{text}");
        }
    }
}
