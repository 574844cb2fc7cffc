//! A review's files, a page at a time. What went unread comes first.

use domain::{FileReport, FileStatus, ReviewResult};

const PAGE_SIZE: usize = 50;
const ORDER: [FileStatus; 4] =
    [FileStatus::Unread, FileStatus::Reviewed, FileStatus::Carried, FileStatus::SetAside];

pub struct Files<'a> {
    pub shown: Vec<&'a FileReport>,
    /// Counted from 1.
    pub page: usize,
    pub pages: usize,
    /// "2 not read, 5 reviewed".
    pub tally: String,
}

impl<'a> Files<'a> {
    /// A page that does not exist becomes the nearest that does.
    pub fn page(result: &'a ReviewResult, page: usize) -> Self {
        let pages = result.files.len().div_ceil(PAGE_SIZE).max(1);
        let page = page.clamp(1, pages);
        let ordered = ORDER.into_iter().flat_map(|status| result.files_with(status));
        let tally = ORDER.iter().filter_map(|status| {
            let number = result.files_with(*status).count();
            (number > 0).then(|| format!("{number} {}", badge(status).0.to_lowercase()))
        });
        let tally = tally.collect::<Vec<_>>().join(", ");
        Self {
            shown: ordered.skip((page - 1) * PAGE_SIZE).take(PAGE_SIZE).collect(),
            page,
            pages,
            tally,
        }
    }
}

/// A word and its tone.
pub fn badge(status: &FileStatus) -> (&'static str, &'static str) {
    match status {
        FileStatus::Unread => ("Not read", "warning"),
        FileStatus::Reviewed => ("Reviewed", "success"),
        FileStatus::Carried => ("Reviewed earlier", "success"),
        FileStatus::SetAside => ("Set aside", "neutral"),
    }
}
