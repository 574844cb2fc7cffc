//! A reviewer of GitHub pull requests.
