//! Decides what a model is shown of each changed file, and in what order.
//!
//! Invariant: every changed file gets a report, and one that is not shown says why.

mod deleted;
mod groups;
mod related;
pub mod set_aside;

use domain::{Failure, FailureKind, FileReport, FileStatus, Ledger, ReviewSettings};
use repo::{ChangeKind, ChangedFile, Diff, Hunk, Line, LineKind, MAX_READ_BYTES};

pub use self::groups::{Group, Piece, pack};
pub use self::related::group;
pub use self::set_aside::is_opaque;
use crate::code::Code;
use crate::ledger::{Carry, Remainder};
use crate::prompt;

const MAX_CHANGED_LINES: usize = 200_000;
const MAX_SHOWN_BYTES: usize = 64 << 20;
pub const MAX_LINE_BYTES: usize = 20_000;
const IN_PART: &str = "its other changes were reviewed earlier, and stand here as unchanged";

#[derive(Default)]
pub struct Plan {
    /// In the order of the change's files. One that is shown is marked as reviewed.
    pub files: Vec<FileReport>,
    /// One for each file that is shown, the riskiest first.
    pub pieces: Vec<Piece>,
    /// Added and removed lines that are shown.
    pub lines: usize,
    pub carry: Carry,
}

enum Treatment {
    Show(Vec<Hunk>),
    Omit(FileStatus, &'static str),
}

/// A file that a model may be shown, before what has been read is taken out.
struct Shown {
    /// Its place among the change's files.
    index: usize,
    hunks: Vec<Hunk>,
    note: Option<String>,
}

impl Plan {
    /// With `afresh`, what `ledger` has seen is shown all the same. Blocks.
    pub fn new(
        code: &Code,
        settings: &ReviewSettings,
        ledger: &Ledger,
        afresh: bool,
    ) -> Result<Self, Failure> {
        let (files, shown) = sort_out(code)?;
        let diffs: Vec<_> =
            shown.iter().map(|it| (&code.change.files[it.index], &it.hunks[..])).collect();
        let carry = Carry::new(code, &diffs, settings, ledger, afresh)?;
        let mut plan = Self { files, carry, ..Self::default() };
        for Shown { index, hunks, note } in shown {
            match plan.carry.remainder(&plan.files[index].path, &hunks) {
                Remainder::Nothing => plan.files[index].status = FileStatus::Carried,
                Remainder::All => plan.show(index, hunks, note),
                Remainder::Part(hunks) => {
                    let note = note.map_or_else(|| IN_PART.into(), |it| format!("{it}; {IN_PART}"));
                    plan.show(index, hunks, Some(note));
                }
            }
        }
        plan.pieces.sort_by_cached_key(|piece| Risk::of(&plan.files[piece.file].path));
        Ok(plan)
    }

    fn show(&mut self, file: usize, hunks: Vec<Hunk>, note: Option<String>) {
        self.lines += changed_lines(&hunks);
        let render = |hunk: &Hunk| hunk.lines.iter().map(prompt::diff_line).collect();
        self.pieces.push(Piece {
            file,
            heading: prompt::heading(&self.files[file].path, note.as_deref()),
            hunks: hunks.iter().map(render).collect(),
            source: hunks,
        });
    }
}

/// A report on each changed file, and the diffs of those that may be shown.
fn sort_out(code: &Code) -> Result<(Vec<FileReport>, Vec<Shown>), Failure> {
    let (mut files, mut shown, mut changed, mut bytes) = (Vec::new(), Vec::new(), 0, 0);
    for (index, file) in code.change.files.iter().enumerate() {
        let (status, reason) = match treatment(code, file)? {
            Treatment::Omit(status, reason) => (status, Some(reason.to_owned())),
            Treatment::Show(mut hunks) => {
                let reason = deleted::abridge(file, &mut hunks).or_else(|| what_happened(file));
                let is_new = file.kind == ChangeKind::Added;
                let note = if is_new { Some("new".to_owned()) } else { reason.clone() };
                changed += changed_lines(&hunks);
                bytes += lines(&hunks).map(|line| line.text.len()).sum::<usize>();
                shown.push(Shown { index, hunks, note });
                (FileStatus::Reviewed, reason)
            }
        };
        files.push(FileReport { path: file.path.clone(), status, reason });
        if changed > MAX_CHANGED_LINES || bytes > MAX_SHOWN_BYTES {
            return Err(past_the_limit());
        }
    }
    Ok((files, shown))
}

fn changed_lines(hunks: &[Hunk]) -> usize {
    lines(hunks).filter(|line| line.kind != LineKind::Context).count()
}

fn treatment(code: &Code, file: &ChangedFile) -> Result<Treatment, Failure> {
    use Treatment::{Omit, Show};
    if code.was_private(file) && code.change.diff(file)? != Diff::Text(Vec::new()) {
        return Ok(Omit(FileStatus::Unread, "edited, and moved from a file that no model may see"));
    }
    if let Some(reason) = set_aside::reason(code, file)? {
        return Ok(Omit(FileStatus::SetAside, reason));
    }
    let is_long = |line: &Line| line.kind == LineKind::Added && line.text.len() > MAX_LINE_BYTES;
    let oversized = Omit(FileStatus::Unread, "larger than 1 MiB");
    Ok(match code.change.diff(file)? {
        Diff::Binary if set_aside::should_be_text(&code.change, file)? => {
            Omit(FileStatus::Unread, "not UTF-8 text")
        }
        Diff::Binary => Omit(FileStatus::SetAside, "binary"),
        Diff::TooLarge if set_aside::has_binary_name(file) => Omit(FileStatus::SetAside, "binary"),
        Diff::TooLarge if file.kind == ChangeKind::Deleted => Show(Vec::new()),
        Diff::TooLarge if file.old_size().max(file.new_size()) > MAX_READ_BYTES => oversized,
        Diff::TooLarge => return Err(past_the_limit()),
        Diff::Text(hunks) if !hunks.is_empty() && file.new_size() > MAX_READ_BYTES => oversized,
        Diff::Text(hunks) if lines(&hunks).any(is_long) => {
            Omit(FileStatus::Unread, "a line is longer than 20,000 bytes")
        }
        Diff::Text(hunks) => Show(hunks),
    })
}

fn past_the_limit() -> Failure {
    FailureKind::TooLarge.because(
        "The change has more than 200,000 lines or 64 MiB to review, which is the limit. \
         Its author can split it up.",
    )
}

fn lines(hunks: &[Hunk]) -> impl Iterator<Item = &Line> {
    hunks.iter().flat_map(|hunk| &hunk.lines)
}

/// What a diff's lines do not say.
fn what_happened(file: &ChangedFile) -> Option<String> {
    let phrase = match file.kind {
        ChangeKind::Deleted => Some("deleted"),
        ChangeKind::ModeChange => Some("mode change"),
        ChangeKind::Symlink => Some("symbolic link"),
        ChangeKind::Submodule => Some("submodule"),
        ChangeKind::Added | ChangeKind::Modified | ChangeKind::Renamed => None,
    };
    let renamed = file.old_path.as_ref().map(|old| format!("renamed from {old}"));
    renamed.or(phrase.map(str::to_owned))
}

/// The order of reading, which decides what is left when money or time runs out.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Risk {
    Sensitive,
    Ordinary,
    Test,
    Prose,
}

impl Risk {
    const SENSITIVE: &[&str] = &[
        "auth",
        "billing",
        "crypt",
        "login",
        "migrat",
        "passw",
        "pay",
        "permission",
        "refund",
        "secur",
        "session",
        "sql",
        "token",
        "workflows",
    ];

    fn of(path: &str) -> Self {
        let path = path.to_lowercase();
        let words = || path.split(|c: char| !c.is_alphanumeric());
        if words().next_back().is_some_and(|last| matches!(last, "md" | "rst" | "adoc")) {
            Self::Prose
        } else if words().any(|word| matches!(word, "test" | "tests" | "spec" | "testdata")) {
            Self::Test
        } else if words().any(|word| Self::SENSITIVE.iter().any(|stem| word.starts_with(stem))) {
            Self::Sensitive
        } else {
            Self::Ordinary
        }
    }
}
