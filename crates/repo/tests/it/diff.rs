//! Hunks.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use repo::{Diff, Hunk, LineKind};
use testkit::git::GitRepo;

use crate::{change_of, diff_of, numbered};

#[tokio::test]
async fn hunks_applied_to_the_old_text_give_the_new() {
    // Few distinct lines make for many ways to align them.
    let line = prop::sample::select(vec!["", "}", "fn a() {", "    b();", "    c();", "é"]);
    let fate =
        prop_oneof![12 => Just((true, true)), 1 => Just((true, false)), 1 => Just((false, true))];
    let case =
        (vec((line, fate), 0..80), prop::sample::select(vec!["\n", "\r\n"]), any::<[bool; 2]>());
    let cases = vec(case, 300).new_tree(&mut TestRunner::deterministic()).unwrap().current();
    let text = |index: usize, is_new: bool| {
        let (lines, end, ends_open) = &cases[index];
        let kept = lines.iter().filter(|(_, (old, new))| if is_new { *new } else { *old });
        let text: String = kept.flat_map(|(line, _)| [*line, *end]).collect();
        if ends_open[usize::from(is_new)] { text.trim_end().to_owned() } else { text }
    };

    let git = GitRepo::init();
    (0..cases.len()).fold(&git, |git, n| git.write(&n.to_string(), text(n, false))).commit("old");
    (0..cases.len()).fold(&git, |git, n| git.write(&n.to_string(), text(n, true)));
    let change = change_of(&git).await;

    assert_eq!(
        change.files.len(),
        (0..cases.len()).filter(|&n| text(n, false) != text(n, true)).count()
    );
    for file in &change.files {
        let n = file.path.parse().unwrap();
        let Diff::Text(hunks) = change.diff(file).unwrap() else { panic!("case {n} is text") };
        assert_eq!(apply(&text(n, false), &hunks), text(n, true).lines().collect::<Vec<_>>());
    }
}

/// Checks every line number and every old line on the way.
fn apply(old: &str, hunks: &[Hunk]) -> Vec<String> {
    let old: Vec<_> = old.lines().map(str::to_owned).collect();
    let (mut new, mut taken) = (Vec::new(), 0);
    for hunk in hunks {
        new.extend_from_slice(&old[taken..hunk.old.start as usize - 1]);
        taken = hunk.old.start as usize - 1;
        assert_eq!(hunk.new.start as usize, new.len() + 1);
        for line in &hunk.lines {
            if line.kind != LineKind::Added {
                taken += 1;
                assert_eq!((line.old, &line.text), (Some(taken as u32), &old[taken - 1]));
            }
            if line.kind != LineKind::Removed {
                new.push(line.text.clone());
                assert_eq!(line.new, Some(new.len() as u32));
            }
        }
        assert_eq!((hunk.old.end as usize, hunk.new.end as usize), (taken + 1, new.len() + 1));
    }
    new.extend_from_slice(&old[taken..]);
    new
}

#[tokio::test]
async fn hunks_start_end_and_merge_where_gits_do() {
    let git = GitRepo::init();
    git.write("a.rs", numbered(60)).commit("start");
    // Six unchanged lines between edits make one hunk, and seven make two.
    let edit = |text: String, n| text.replace(&format!("= {n};"), "= 0;");
    git.write("a.rs", [2, 20, 27, 35, 59].into_iter().fold(numbered(60), edit));

    let Diff::Text(hunks) = diff_of(&change_of(&git).await, "a.rs") else { panic!("text") };
    let header = |Hunk { old, new, .. }: &Hunk| {
        format!("-{},{} +{},{}", old.start, old.len(), new.start, new.len())
    };
    let patch = git.git(&["diff"]);
    let gits = patch.lines().filter_map(|line| line.strip_prefix("@@ ")?.split(" @@").next());
    assert_eq!(hunks.iter().map(header).collect::<Vec<_>>(), gits.collect::<Vec<_>>());
    assert_eq!(hunks.len(), 4);
}
