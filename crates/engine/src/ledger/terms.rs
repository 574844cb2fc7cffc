//! The terms on which code is read. What was read on other terms does not count.

use std::path::Path;

use domain::{Digest, ReviewSettings};
use repo::{ChangeKind, ChangedFile};
use serde_json::json;

use crate::context::is_test;

/// The settings that bear on what a review finds, or keeps of what it found. Those that say when
/// to review, how much to spend or how to post do not.
pub fn of_settings(it: &ReviewSettings) -> Digest {
    let who = json!([it.provider, it.model, it.cli, it.models, it.effort]);
    let how = json!([it.strategy, it.lenses, it.samples, it.min_support, it.context_tokens]);
    let checked = json!([it.verify, it.verifier_model, it.verifier_effort]);
    let asked =
        json!([it.profile, it.instructions, it.knowledge_paths, it.prompt.system, it.language]);
    let kept =
        json!([it.severity_threshold, it.suppress, it.fail_at, it.path_include, it.path_exclude]);
    Digest::of([who, how, checked, asked, kept].map(|part| part.to_string()))
}

/// What about a file's place bears on how its lines are read. A rename that changes none of it
/// leaves them read; one from the tests into the product does not.
pub fn of_file(file: &ChangedFile, settings: &ReviewSettings) -> Digest {
    let path = &file.path;
    let extension = Path::new(path).extension().unwrap_or_default().to_string_lossy();
    let rules = settings.path_instructions.iter().filter(|rule| rule.path.matches(path));
    let rules: Vec<_> = rules.map(|rule| &rule.instructions).collect();
    let suppressed: Vec<_> = settings.suppress.iter().map(|rule| rule.covers_path(path)).collect();
    let is_link = file.kind == ChangeKind::Symlink;
    Digest::of([json!([extension, is_test(path), is_link, rules, suppressed]).to_string()])
}
