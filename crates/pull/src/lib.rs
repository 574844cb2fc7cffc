//! One pull request: eligibility, fetch, review, comment text and publishing.
