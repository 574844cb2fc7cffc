//! As much of a change as is worth sending with one question. The tools can read the rest.

use crate::code::Code;
use crate::plan::set_aside;
use crate::prompt::{self, GAP};

const MAX_BYTES: usize = 24 * 1024;
/// Bounds the diffs that are worked out only to be found too long.
const MAX_FILES_TRIED: usize = 100;

/// With a `first` file, the others are only named. Blocks.
pub fn of(code: &Code, first: Option<&str>, room: usize) -> repo::Result<String> {
    let (mut shown, mut others) = (String::new(), Vec::new());
    let files = code.change.files.iter().filter(|file| code.barred(&file.path).is_none());
    for (tried, file) in files.enumerate() {
        let is_wanted = first.map_or(tried < MAX_FILES_TRIED, |first| first == file.path);
        let text = match is_wanted && set_aside::reason(code, file)?.is_none() {
            true => diff(code, &file.path)?,
            false => None,
        };
        match text.filter(|text| shown.len() + text.len() <= room.min(MAX_BYTES)) {
            Some(text) => shown += &text,
            None => others.push(prompt::name(&file.path, None)),
        }
    }
    if !others.is_empty() {
        shown += &format!("\nAlso changed, and not shown: {}\n", prompt::list(others.into_iter()));
    }
    Ok(shown)
}

fn diff(code: &Code, path: &str) -> repo::Result<Option<String>> {
    let source = code.source(path)?.filter(|source| !source.hunks.is_empty());
    Ok(source.map(|source| {
        let render = |hunk: &repo::Hunk| hunk.lines.iter().map(prompt::diff_line).collect();
        let hunks: Vec<String> = source.hunks.iter().map(render).collect();
        prompt::heading(path, None) + &hunks.join(GAP)
    }))
}
