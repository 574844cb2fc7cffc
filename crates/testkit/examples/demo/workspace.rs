//! Starts the workspace as `up` does, and sets the sample organization up in it.

use std::sync::{Arc, OnceLock};

use anyhow::ensure;
use domain::Clock;
use plumbline::{Clients, Config, Patience, Workspace};
use secrecy::ExposeSecret;
use store::secrets::Keyring;
use store::users::User;
use tempfile::TempDir;
use testkit::{FakeGithub, FakeRepo, ScriptedModel, TestConsole, TestDatabase};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use url::Url;
use uuid::Uuid;

use crate::model::Model;
use crate::{routes, sample};

const DROP_MAIL: &str = "DELETE FROM graphile_worker._private_jobs WHERE task_id IN
    (SELECT id FROM graphile_worker._private_tasks WHERE identifier = 'send_mail')";

pub struct Demo {
    pub site: TestConsole,
    pub model: Model,
    pub owner: User,
    pub repo: FakeRepo,
    pub pull: OnceLock<sample::Pull>,
    /// Whoever knows it can sign in, and can spend a real key.
    pub token: Uuid,
    _folder: TempDir,
}

impl Demo {
    /// The handle ends after `shutdown`, or when the server or the worker fails.
    pub async fn start(
        model: Model,
        shutdown: CancellationToken,
    ) -> anyhow::Result<(Arc<Self>, JoinHandle<anyhow::Result<()>>)> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let (github, database) = (FakeGithub::start().await, TestDatabase::create().await);
        let (folder, db) = (TempDir::new()?, database.db().clone());
        let server = format!(
            "public_url = 'http://localhost:{}'\n[workspace]\nallowed_provider_hosts = {:?}\n\
             [review.cost_rates]\n{} = [0, 0]",
            listener.local_addr()?.port(),
            Vec::from_iter(model.host()),
            ScriptedModel::ID,
        );
        let config =
            Config::load(&testkit::write_workspace_config(folder.path(), &github, &server))?;
        let keyring: Keyring = Keyring::generate().expose_secret().parse()?;
        let clients = Clients::new(&config, Patience::default())?;
        let mailer = Workspace::mailer(&config, &db, &keyring)?;
        let Workspace { router, console, worker } =
            Workspace::new(&config, &db, &keyring, clients, Clock::default()).await?;

        let site = TestConsole::around(router.clone(), console, keyring, database, github);
        let (owner, repo) = set_up(&site, &model).await?;
        let (pull, token) = (OnceLock::new(), Uuid::new_v4());
        let demo = Arc::new(Self { site, model, owner, repo, pull, token, _folder: folder });
        demo.site.github.show_repositories_at(demo.link(routes::PULL));

        let router = router.merge(routes::router(demo.clone()));
        let running = tokio::spawn(async move {
            let serving = plumbline::serve(listener, router, shutdown.clone());
            tokio::try_join!(serving, Workspace::work(worker, &db, mailer, shutdown)).map(drop)
        });
        demo.deliver_webhooks().await?;
        Ok((demo, running))
    }

    /// The address of one of the demo's own routes.
    pub fn link(&self, route: &str) -> Url {
        self.url(&format!("/demo/{}/{route}", self.token))
    }

    pub fn url(&self, path: &str) -> Url {
        self.site.console.config.public_url.join(path).expect("a path")
    }

    pub async fn deliver_webhooks(&self) -> anyhow::Result<()> {
        let (url, app) = (self.url(github::webhook::PATH), self.site.github.registration());
        for webhook in self.site.github.take_webhooks() {
            let status = webhook.deliver(url.as_str(), &app.webhook_secret).await?;
            ensure!(status.is_success(), "{} was answered with {status}", webhook.name());
        }
        Ok(())
    }
}

async fn set_up(site: &TestConsole, model: &Model) -> anyhow::Result<(User, FakeRepo)> {
    let mut owner = site.person(sample::OWNER).await;
    site.operator("opal").await.browser.enter_app(&site.github).await;
    // Mail about the operator's second factor would be announced in the terminal, to no purpose.
    site.execute(DROP_MAIL).await;
    let org = site.organization("Acme", &owner).await;
    site.github.add_person(sample::OWNER, &owner.user.email);
    site.github.set_role(&org.slug, sample::OWNER, "admin");
    let repo = site.github.create_repo_without_app(sample::REPOSITORY, sample::FILES);
    owner.browser.connect(&org.slug, sample::OWNER).await.shows("acme is connected");
    model.add_key(&mut owner.browser, &org.slug).await?;
    Ok((owner.user, repo))
}
