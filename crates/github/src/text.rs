//! Fits text into a comment, a review or a check.
//!
//! GitHub documents its limit in characters and enforces it in bytes.

use std::borrow::Cow;

/// Of a comment, a review or a check's summary.
pub const MAX_BYTES: usize = 65_535;
const NOTICE: &str = "\n\n… (cut here: GitHub allows no more)";

/// Keeps the start, so that is where a hidden marker belongs.
pub(crate) fn fit(text: &str) -> Cow<'_, str> {
    fit_before(text, 0)
}

/// Leaves room for `more` bytes after it.
pub fn fit_before(text: &str, more: usize) -> Cow<'_, str> {
    if text.len() + more <= MAX_BYTES {
        return text.into();
    }
    let end = text.floor_char_boundary(MAX_BYTES - more - NOTICE.len());
    [&text[..end], NOTICE].concat().into()
}
