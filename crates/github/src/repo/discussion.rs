//! What has been said on a pull request or an issue, and what it says of itself.

use chrono::{DateTime, Utc};
use domain::{CommentId, CommentRef, Given, Origin, Sha};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::Repo;
use crate::text::fit;
use crate::token::Grant;
use crate::transport::Request;
use crate::{NewCommentEvent, Result, User};

/// Anyone's comment, in the conversation or in a thread.
#[derive(Debug, Clone, Deserialize)]
pub struct Said {
    pub id: CommentId,
    #[serde(rename = "user")]
    pub author: User,
    /// Whether our App wrote it.
    #[serde(skip)]
    pub ours: bool,
    #[serde(skip)]
    by_our_bot: bool,
    #[serde(default, deserialize_with = "blank_if_null")]
    pub body: String,
    pub created_at: DateTime<Utc>,
    /// The file that its thread is on.
    pub path: Option<String>,
    /// `None` once that line has changed.
    pub line: Option<u32>,
    in_reply_to_id: Option<CommentId>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Issue {
    pub title: String,
    #[serde(default, deserialize_with = "blank_if_null")]
    pub body: String,
}

impl Said {
    /// Whether another job of a workflow posted it, as the bot that they all share.
    pub fn is_another_jobs(&self) -> bool {
        self.by_our_bot && !self.ours
    }

    /// For one on a pull request. See [`NewCommentEvent::given`].
    pub fn given(&self, number: u64) -> Option<Given> {
        let Self { author, body, created_at, in_reply_to_id: reply_to, .. } = self.clone();
        let comment = self.comment();
        NewCommentEvent { number, on_issue: false, comment, reply_to, author, body, created_at }
            .given()
    }

    pub fn comment(&self) -> CommentRef {
        self.path
            .as_ref()
            .map_or(CommentRef::Conversation(self.id), |_| CommentRef::Thread(self.id))
    }

    /// The first comment of its thread, which may be itself.
    pub fn thread(&self) -> Option<CommentId> {
        self.path.as_ref().map(|_| self.in_reply_to_id.unwrap_or(self.id))
    }
}

impl Repo {
    /// The same repository, with a token that can write to issues and not to pull requests.
    pub fn for_issues(&self) -> Self {
        self.granted(Grant::Issues)
    }

    /// What people type to mention us.
    pub async fn mention(&self) -> Result<String> {
        Ok(format!("@{}", self.app.login().await?.trim_end_matches("[bot]")))
    }

    /// Every comment on a pull request or an issue, oldest first.
    pub async fn said(&self, number: u64, is_issue: bool) -> Result<Vec<Said>> {
        let list =
            |kind| self.caller().list::<Said>(self.url(&format!("{kind}/{number}/comments")));
        let threads = async { if is_issue { Ok(Vec::new()) } else { list("pulls").await } };
        let (mut all, in_threads) = tokio::try_join!(list("issues"), threads)?;
        all.extend(in_threads);
        all.sort_by_key(|one| (one.created_at, one.id));
        for one in &mut all {
            one.by_our_bot = self.app.is_self(&one.author).await?;
            let text = self.unstamped(&one.body).filter(|_| one.by_our_bot).map(str::len);
            one.ours = text.is_some();
            one.body.truncate(text.unwrap_or(usize::MAX));
        }
        Ok(all)
    }

    pub async fn issue(&self, number: u64) -> Result<Issue> {
        self.call(Request::get(self.url(&format!("issues/{number}")))).await?.json()
    }

    /// The newest commit of the default branch.
    pub async fn tip(&self) -> Result<Sha> {
        #[derive(Deserialize)]
        struct About {
            default_branch: String,
        }
        #[derive(Deserialize)]
        struct Reference {
            object: super::WithSha,
        }
        let About { default_branch } = self.call(Request::get(self.url_of([]))).await?.json()?;
        let url = self.url(&format!("git/ref/heads/{default_branch}"));
        Ok(self.call(Request::get(url)).await?.json::<Reference>()?.object.sha)
    }

    pub async fn set_description(&self, number: u64, body: &str) -> Result<()> {
        let url = self.url(&format!("pulls/{number}"));
        self.call(Request::patch(url, &json!({ "body": fit(body) }))).await.map(drop)
    }

    /// Where a person can read a comment.
    pub fn comment_page(&self, number: u64, origin: Origin) -> Url {
        let kind = if origin.on_issue { "issues" } else { "pull" };
        let mut url = self.page(&format!("{kind}/{number}"));
        url.set_fragment(Some(&match origin.comment {
            CommentRef::Conversation(id) => format!("issuecomment-{id}"),
            CommentRef::Thread(id) => format!("discussion_r{id}"),
        }));
        url
    }

    pub fn page(&self, path: &str) -> Url {
        let domain::Repository { owner, name, .. } = self.repository();
        self.app.github().page([owner.as_str(), name].into_iter().chain(path.split('/')))
    }
}

fn blank_if_null<'de, D: serde::Deserializer<'de>>(text: D) -> Result<String, D::Error> {
    Ok(Option::deserialize(text)?.unwrap_or_default())
}
