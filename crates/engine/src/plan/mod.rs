//! Decides what a model is shown of each changed file, and in what order.
//!
//! Invariant: every changed file gets a report, and one that is not shown says why.

mod groups;
mod related;
mod set_aside;

use domain::words::count;
use domain::{Failure, FailureKind, FileReport, FileStatus};
use repo::{ChangeKind, ChangedFile, Diff, Hunk, Line, LineKind, MAX_READ_BYTES};

pub use self::groups::{Group, Piece, pack};
pub use self::related::group;
pub use self::set_aside::is_opaque;
use crate::code::Code;
use crate::prompt;
use crate::text::fingerprint;

const MAX_CHANGED_LINES: usize = 200_000;
const MAX_SHOWN_BYTES: usize = 64 << 20;
pub const MAX_LINE_BYTES: usize = 20_000;
/// Enough of a deleted file to say what it was. The model can read the rest.
const DELETED_LINES_SHOWN: usize = 30;

#[derive(Default)]
pub struct Plan {
    /// In the order of the change's files. One that is shown is marked as reviewed.
    pub files: Vec<FileReport>,
    /// One for each file that is shown, the riskiest first.
    pub pieces: Vec<Piece>,
    /// Added and removed lines that are shown.
    pub lines: usize,
    /// Differs whenever what is shown does.
    pub version: u32,
}

enum Treatment {
    Show(Vec<Hunk>),
    Omit(FileStatus, &'static str),
}

impl Plan {
    /// Blocks.
    pub fn new(code: &Code) -> Result<Self, Failure> {
        let mut plan = Self::default();
        let mut bytes = 0;
        for file in &code.change.files {
            let (status, reason) = match treatment(code, file)? {
                Treatment::Omit(status, reason) => (status, Some(reason.to_owned())),
                Treatment::Show(hunks) => {
                    bytes += plan.show(file, hunks);
                    (FileStatus::Reviewed, what_happened(file))
                }
            };
            plan.files.push(FileReport { path: file.path.clone(), status, reason });
            if plan.lines > MAX_CHANGED_LINES || bytes > MAX_SHOWN_BYTES {
                return Err(past_the_limit());
            }
        }
        plan.pieces.sort_by_cached_key(|piece| Risk::of(&plan.files[piece.file].path));
        let hunks = plan.pieces.iter().flat_map(|piece| &piece.hunks);
        plan.version = fingerprint(hunks.map(String::as_str));
        Ok(plan)
    }

    /// Adds the piece for the next file, and returns its size.
    fn show(&mut self, file: &ChangedFile, mut hunks: Vec<Hunk>) -> usize {
        let mut note = what_happened(file);
        if let (ChangeKind::Deleted, [hunk]) = (file.kind, &mut hunks[..])
            && hunk.lines.len() > DELETED_LINES_SHOWN
        {
            let all = count(hunk.lines.len(), "line");
            note = Some(format!("deleted; the first {DELETED_LINES_SHOWN} of its {all}"));
            hunk.lines.truncate(DELETED_LINES_SHOWN);
        } else if file.kind == ChangeKind::Added {
            note = Some("new".to_owned());
        }
        self.lines += lines(&hunks).filter(|line| line.kind != LineKind::Context).count();
        let render = |hunk: &Hunk| hunk.lines.iter().map(prompt::diff_line).collect();
        let piece = Piece {
            file: self.files.len(),
            heading: prompt::heading(&file.path, note.as_deref()),
            hunks: hunks.iter().map(render).collect(),
            source: hunks,
        };
        let size = piece.size();
        self.pieces.push(piece);
        size
    }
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
