//! What goes on around a pull request: issues are opened, and other Apps' checks fail.

use super::{FakePull, FakeRepo};

impl FakeRepo {
    /// Returns its number. A pull request whose description says "Fixes #N" closes it.
    pub fn open_issue(&self, title: &str, body: &str) -> u64 {
        let mut repo = self.state();
        let number = repo.next_number();
        repo.issues.insert(number, (title.to_owned(), body.to_owned()));
        number
    }
}

impl FakePull {
    /// On the head as it is now.
    pub fn fail_other_check(&self, name: &str, summary: &str) {
        let failed = (self.head(), name.to_owned(), summary.to_owned());
        self.repo.state().other_failures.push(failed);
    }
}
