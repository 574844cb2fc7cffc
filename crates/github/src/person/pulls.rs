//! Reading a pull request with a person's own token.

use std::fmt;

use domain::Sha;
use serde::Deserialize;

use super::Person;
use crate::repo::WireBranch;
use crate::{PullRequest, Result, User};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RepoName {
    pub owner: String,
    name: String,
}

/// A comment or a review by an App. People can copy our markers, and an App must be installed.
#[derive(Debug, Clone)]
pub struct BotPost {
    pub body: String,
    /// The file of an inline comment.
    pub path: Option<String>,
    /// Its last line in the head, unless that code has changed.
    pub line: Option<u32>,
}

impl RepoName {
    /// From a remote's address on `host`, as a URL or as `git@host:owner/name.git`.
    pub fn of_remote(address: &str, host: &str) -> Option<Self> {
        let address = address.trim_end_matches('/').trim_end_matches(".git");
        let parts: Vec<_> = address.split(['/', ':', '@']).collect();
        let [before @ .., owner, name] = &parts[..] else { return None };
        let is_there = before.iter().any(|part| part.eq_ignore_ascii_case(host));
        is_there.then(|| Self { owner: owner.to_string(), name: name.to_string() })
    }
}

impl fmt::Display for RepoName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}

impl Person {
    /// The number of the open pull request from `owner`'s `branch`.
    pub async fn open_pull(
        &self,
        repo: &RepoName,
        owner: &str,
        branch: &str,
    ) -> Result<Option<u64>> {
        #[derive(Deserialize)]
        struct Listed {
            number: u64,
            head: WireBranch,
        }
        let mut url = self.github.url(["repos", &repo.owner, &repo.name, "pulls"]);
        url.query_pairs_mut().append_pair("head", &format!("{owner}:{branch}"));
        let listed: Vec<Listed> = self.caller().list(url).await?;
        Ok(listed.iter().find(|pull| pull.head.name == branch).map(|pull| pull.number))
    }

    pub async fn head(&self, repo: &RepoName, number: u64) -> Result<Sha> {
        let path = ["repos", &repo.owner, &repo.name, "pulls", &number.to_string()];
        Ok(self.get(&path).await?.json::<PullRequest>()?.head)
    }

    /// The conversation's comments, then reviews, then inline comments; each the oldest first.
    pub async fn bot_posts(&self, repo: &RepoName, number: u64) -> Result<Vec<BotPost>> {
        #[derive(Deserialize)]
        struct Post {
            user: User,
            body: Option<String>,
            path: Option<String>,
            line: Option<u32>,
        }
        let number = number.to_string();
        let list = |parent, list| {
            let url = self.github.url(["repos", &repo.owner, &repo.name, parent, &number, list]);
            self.caller().list::<Post>(url)
        };
        let lists = tokio::try_join!(
            list("issues", "comments"),
            list("pulls", "reviews"),
            list("pulls", "comments")
        )?;
        let posts = <[_; 3]>::from(lists).into_iter().flatten().filter(|post| post.user.is_bot);
        let read =
            |Post { body, path, line, .. }| BotPost { body: body.unwrap_or_default(), path, line };
        Ok(posts.map(read).collect())
    }
}
