//! A job in GitHub Actions, which gets a token and no key.

use std::sync::atomic::Ordering;

use chrono::TimeDelta;
use uuid::Uuid;

use super::FakeRepo;
use crate::github::state::{Level, Permissions, Token};

impl FakeRepo {
    /// A token that reads contents and pull requests, and writes what `writes` name. From now on
    /// the bot is [`crate::FakeGithub::ACTIONS`].
    pub fn workflow_token(&self, writes: &[&str]) -> String {
        let site = &self.github.hub.site;
        site.in_workflow.store(true, Ordering::Relaxed);
        let reads =
            ["contents", "metadata", "pull_requests"].map(|name| (name.to_owned(), Level::Read));
        let writes = writes.iter().map(|&name| (name.to_owned(), Level::Write));
        let installation = self.state().installation.clone().expect("a repository with the App");
        let token = Token {
            installation,
            repositories: Some(vec![self.repository().id]),
            permissions: Permissions(reads.into_iter().chain(writes).collect()),
            expires_at: site.now() + TimeDelta::hours(1),
        };
        let secret = format!("ghs_{}", Uuid::new_v4().simple());
        self.github.state().tokens.insert(secret.clone(), token);
        secret
    }
}
