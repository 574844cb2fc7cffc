//! Tells from a commit's message and diff whether it is a bug fix that is worth reversing.
//!
//! Many commits that say "fix" mend a typo, a warning or the build, and many touch only comments.

use std::sync::LazyLock;

use domain::Side;
use regex::Regex;
use repo::{Blob, Change, ChangeKind, ChangedFile, Diff, Line, LineKind, PastCommit, Scratch};

use crate::case::Place;

const MAX_FILES: usize = 3;
/// A larger change holds more than its fix, so a finding in it need not be the bug.
const MAX_LINES: usize = 40;

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?ix){text}")).expect("a valid pattern")
}

static MENDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b( (bug|hot)?fix(e[sd]|ing)? | bug | crash\w* | regression | segfault | panic\w* | leak\w*
            | deadlock | race | overflow | underflow | npe | incorrect\w* | use.after.free )\b",
    )
});
static CHORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(chore|docs?|style|test|ci|build|refactor|perf|feat|revert|release|merge|add)\b
        | \b( typos? | spell\w* | grammar | wording | doc\w* | \w+docs? | readme | changelog | comments?
            | \w*lint\w* | clippy | \w*fmt | formatting | style | cs | whitespace | indent\w* | warnings?
            | tests? | specs? | ci | builds? | compil\w* | deps | bump | upgrade | deprecat\w* | imports?
            | unused | mypy | phpstan | psalm | rubocop | typing | types? | annotations? | hints?
            | examples? | bench\w* | refactor\w* | clean.?up | fixup | a\ fixed | wip | messages? | perf\w* )\b",
    )
});
static CITES_A_REPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(fix(e[sd])?|close[sd]?|resolve[sd]?):?\s+(\#\d|https?:)"));
static NOT_SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)(\.|(docs?|e2e|testing|vendor|third.party|node_modules|dist|scripts)/)
        | (^|/)[^./]+$
        | \.( md|mdx|rst|adoc|txt|html?|css|svg|json|jsonc|ya?ml|toml|xml|ini|cfg|csv|lock|sum|mod|snap
            | po|neon|in|am|ac|m4|cmake|gyp|gypi|gradle|gemspec|properties|\w*proj|d\.ts|min\.js )$",
    )
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Fix,
    Unclear,
    Other,
}

pub fn purpose(commit: &PastCommit) -> Purpose {
    let subject = commit.message.lines().next().unwrap_or_default();
    if MENDS.is_match(subject) && !CHORE.is_match(subject) {
        Purpose::Fix
    } else if MENDS.is_match(&commit.message) || subject.to_lowercase().contains("revert") {
        Purpose::Unclear
    } else {
        Purpose::Other
    }
}

/// The small change that a commit made to source files.
pub struct Edit {
    pub paths: Vec<String>,
    /// Where it took hold, in the files as they were before it.
    pub places: Vec<Place>,
    /// Each file's added lines of code.
    pub added: Vec<Vec<String>>,
    /// How many of two signs of a real bug it has: a changed test, and a report that it closes.
    pub signs: u8,
}

impl Edit {
    /// `None` when the commit's change to source is not small and plain. Blocks.
    pub fn of(commit: &PastCommit, scratch: &Scratch) -> repo::Result<Option<Self>> {
        let (before, after) = (scratch.commit(&commit.parent)?, scratch.commit(&commit.id)?);
        let change = match Change::between(before.clone(), before, after) {
            Err(repo::Error::TooManyFiles) => return Ok(None),
            change => change?,
        };
        let (tests, others): (Vec<_>, Vec<_>) =
            change.files.iter().partition(|file| engine::is_test(&file.path));
        let sources: Vec<_> =
            others.into_iter().filter(|it| !NOT_SOURCE.is_match(&it.path)).collect();
        if sources.len() > MAX_FILES || sources.iter().any(|it| it.kind != ChangeKind::Modified) {
            return Ok(None);
        }

        let signs =
            u8::from(!tests.is_empty()) + u8::from(CITES_A_REPORT.is_match(&commit.message));
        let mut edit = Self { paths: Vec::new(), places: Vec::new(), added: Vec::new(), signs };
        for file in sources {
            let Diff::Text(hunks) = change.diff(file)? else { return Ok(None) };
            let first_test = first_line_of_tests(&change, file)?;
            if hunks.iter().any(|hunk| first_test.is_some_and(|line| hunk.new.end > line + 3)) {
                return Ok(None);
            }
            edit.paths.push(file.path.clone());
            edit.added.push(Vec::new());
            hunks.iter().for_each(|hunk| edit.take(&file.path, hunk.old.start, &hunk.lines));
        }
        Ok((1..=MAX_LINES).contains(&edit.places.len()).then_some(edit))
    }

    fn take(&mut self, path: &str, mut old_line: u32, lines: &[Line]) {
        for line in lines {
            old_line = line.old.unwrap_or(old_line);
            if line.kind != LineKind::Context && is_code(&line.text) {
                let lines = old_line..=old_line;
                self.places.push(Place { path: path.to_owned(), side: Side::New, lines });
                if let (LineKind::Added, Some(added)) = (line.kind, self.added.last_mut()) {
                    added.push(line.text.trim().to_owned());
                }
            }
        }
    }
}

/// Rust keeps tests in the source file, where reversing the fix would show them.
fn first_line_of_tests(change: &Change, file: &ChangedFile) -> repo::Result<Option<u32>> {
    let Some(Blob::Text(text)) = change.head.read(&file.path)? else { return Ok(None) };
    Ok((1..).zip(text.lines()).find(|(_, line)| *line == "#[cfg(test)]").map(|(number, _)| number))
}

fn is_code(line: &str) -> bool {
    let line = line.trim();
    let openings = ["//", "/*", "*/", "* ", "# ", "-- ", "import ", "use ", "using ", "#include"];
    !matches!(line, "" | "*" | "#") && !openings.iter().any(|opening| line.starts_with(opening))
}
