//! Calls on one repository, with a token that is good for that repository alone.

mod background;
mod branches;
mod checks;
mod comments;
mod discussion;
mod graphql;
mod labels;
mod pulls;
mod reviews;
mod threads;

use std::sync::Arc;

use domain::{RepoId, Repository, Sha};
use secrecy::SecretString;
use serde::Deserialize;
use url::Url;

pub use self::branches::{NewBranch, NewFile};
pub use self::checks::{CHECK_NAME, Check, CheckRun};
pub(crate) use self::comments::WireComment;
pub use self::comments::{Comment, MARKER, NewCommentEvent};
pub use self::discussion::{Issue, Said};
pub use self::pulls::{Comparison, PullRequest};
pub(crate) use self::pulls::{WireBranch, WireLabel};
pub use self::reviews::{NewComment, NewReview, Review};
pub use self::threads::{Thread, ThreadId};
use crate::call::Caller;
use crate::pace::{Tally, in_turn};
use crate::pages::Polled;
use crate::token::{Access, Grant};
use crate::transport::{Reply, Request, join};
use crate::{App, Error, Result, User};

/// Cheap to clone.
#[derive(Clone)]
pub struct Repo {
    app: App,
    repository: Arc<Repository>,
    state: Arc<RepoState>,
    /// Stands in for the shared rights, for one step that needs others.
    granted: Option<Arc<Access>>,
    tally: Arc<dyn Tally>,
}

/// What every [`Repo`] for one repository shares.
pub(crate) struct RepoState {
    access: Access,
    open_pulls: Polled<PullRequest>,
    conversation_comments: Polled<WireComment>,
    thread_comments: Polled<WireComment>,
}

impl RepoState {
    pub fn new(access: Access) -> Self {
        let (open_pulls, conversation_comments, thread_comments) = Default::default();
        Self { access, open_pulls, conversation_comments, thread_comments }
    }
}

impl Repo {
    pub(crate) fn new(app: App, repository: Repository, state: Arc<RepoState>) -> Self {
        let tally = state.access.pace.clone();
        Self { app, repository: Arc::new(repository), state, granted: None, tally }
    }

    /// Counts new content in `tally`, in place of this process's memory.
    pub fn counted_in(self, tally: impl Tally + 'static) -> Self {
        Self { tally: Arc::new(tally), ..self }
    }

    pub fn repository(&self) -> &Repository {
        &self.repository
    }

    /// The same repository, with a token of its own that may also write contents. Keep it for one
    /// step only. Where the App lacks that permission, its calls are [`Error::Forbidden`].
    pub fn with_write_access(&self) -> Self {
        self.granted(Grant::Threads)
    }

    /// Holds no credentials: git sends [`Self::token`] as the password of `x-access-token`.
    pub fn git_url(&self) -> Url {
        let Repository { owner, name, .. } = self.repository();
        join(&self.app.github().config.web_url, [owner.as_str(), &format!("{name}.git")])
    }

    /// Good for at least five more minutes. Ask again for each use.
    pub async fn token(&self) -> Result<SecretString> {
        Ok(self.access().token(&self.app).await?.secret)
    }

    /// Waits before try number `tries + 1` of something that only the caller can repeat safely.
    pub async fn back_off(&self, tries: u32) {
        tokio::time::sleep(self.app.github().config.backoff * tries).await;
    }

    /// Whether `login` can write to the repository.
    pub async fn permission(&self, login: &str) -> Result<bool> {
        #[derive(Deserialize)]
        struct Granted {
            permission: String,
        }
        let url = self.url_of(["collaborators", login, "permission"]);
        match self.call(Request::get(url)).await {
            // Maintainers and custom roles are reported as the level that they include.
            Ok(reply) => Ok(matches!(&*reply.json::<Granted>()?.permission, "admin" | "write")),
            Err(Error::NotFound) => Ok(false),
            Err(error) => Err(error),
        }
    }

    fn url(&self, path: &str) -> Url {
        self.url_of(path.split('/'))
    }

    fn url_of<'a>(&'a self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let Repository { owner, name, .. } = self.repository();
        self.app.github().url(["repos", owner, name].into_iter().chain(segments))
    }

    fn caller(&self) -> Caller<'_> {
        Caller::Installation(&self.app, self.access())
    }

    fn access(&self) -> &Access {
        self.granted.as_deref().unwrap_or(&self.state.access)
    }

    /// Its token is minted at the first call, and is shared with no other `Repo`.
    fn granted(&self, grant: Grant) -> Self {
        Self { granted: Some(Arc::new(self.state.access.with(grant))), ..self.clone() }
    }

    async fn call(&self, request: Request) -> Result<Reply> {
        let call = Box::pin(self.caller().call(&request));
        match (request.creates, self.app.github().config.creations_per_minute as usize) {
            (None, _) | (_, 0) => call.await,
            (Some(creation), per_minute) => in_turn(&*self.tally, creation, per_minute, call).await,
        }
    }
}

#[derive(Clone, Deserialize)]
pub(crate) struct WireRepository {
    pub id: RepoId,
    name: String,
    owner: User,
    #[serde(default)]
    pub archived: bool,
}

impl From<WireRepository> for Repository {
    fn from(wire: WireRepository) -> Self {
        Self { id: wire.id, owner: wire.owner.login, name: wire.name }
    }
}

/// Any object of which only the id matters.
#[derive(Clone, PartialEq, Deserialize)]
pub(crate) struct WithId<T> {
    pub id: T,
}

/// A git object.
#[derive(Deserialize)]
struct WithSha {
    sha: Sha,
}
