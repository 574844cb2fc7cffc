//! The processes, their Postgres and their tenants.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use domain::Clock;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use plumbline::{Clients, Config, Patience, Workspace};
use secrecy::ExposeSecret;
use store::PrivatePostgres;
use store::secrets::{Keyring, WebhookSecret};
use tempfile::TempDir;
use testkit::{FakeGithub, FakeRepo, ScriptedModel, TestConsole, TestDatabase, Webhook};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use crate::service::Service;

const SETTINGS: &str = "public_url = 'https://plumbline.example'
[database]
url_file = 'database.url'
[workspace]
master_key_file = 'master.key'
webhook_key_file = 'webhook.key'
allowed_provider_hosts = ['127.0.0.1']";
/// How long GitHub waits for a webhook's answer.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Fleet {
    pub workers: Vec<Service>,
    pub ingests: Vec<Service>,
    /// Has the stand-in for GitHub, and the database.
    pub site: TestConsole,
    pub model: ScriptedModel,
    /// One for each tenant.
    pub repos: Vec<FakeRepo>,
    postgres: Mutex<Option<PrivatePostgres>>,
    pub folder: TempDir,
}

impl Fleet {
    /// Returns once every process listens and every repository has had its first poll.
    pub async fn start(workers: usize, ingests: usize, tenants: usize) -> anyhow::Result<Self> {
        let folder = tempfile::Builder::new().prefix("plumbline-fleet-").tempdir()?;
        let postgres = PrivatePostgres::start_disposable(folder.path().join("postgres")).await?;
        let (site, model) =
            (console(folder.path(), postgres.url()).await?, ScriptedModel::start().await);
        let repos = sign_up(&site, &model, tenants).await;
        let services = |role, count| -> anyhow::Result<Vec<_>> {
            (0..count).map(|n| Service::new(folder.path(), role, &format!("{role}-{n}"))).collect()
        };
        let (workers, ingests) = (services("worker", workers)?, services("ingest", ingests)?);
        let postgres = Mutex::new(Some(postgres));
        let fleet = Self { workers, ingests, site, model, repos, postgres, folder };

        fleet.services().for_each(Service::start);
        for service in fleet.services() {
            service.listening().await;
        }
        fleet.until_none("repositories WHERE polled_until IS NULL").await;
        fleet.site.github.take_webhooks();
        Ok(fleet)
    }

    /// Sends it once, to that ingest. Returns whether it was acknowledged.
    pub async fn deliver(&self, webhook: &Webhook, ingest: usize) -> bool {
        let Some(address) = self.ingests[ingest % self.ingests.len()].address() else {
            return false;
        };
        let url = format!("http://{address}{}", github::webhook::PATH);
        let secret = self.site.github.registration().webhook_secret;
        let answer = timeout(PATIENCE, webhook.deliver(&url, &secret)).await;
        matches!(answer, Ok(Ok(status)) if status.is_success())
    }

    pub async fn until_none(&self, rows: &str) {
        let any = format!("SELECT 'some' FROM {rows} LIMIT 1");
        let looking = async {
            while !self.site.query(&any).await.is_empty() {
                sleep(Duration::from_millis(100)).await;
            }
        };
        testkit::soon(looking).await;
    }

    /// SIGINT shuts it down in order. After SIGQUIT it recovers as from a crash.
    pub async fn restart_postgres(&self, how: Signal, down: Duration) -> anyhow::Result<()> {
        let (mut postgres, dir) = (self.postgres.lock().await, self.folder.path().join("postgres"));
        let mut running = postgres.take().context("Postgres did not come back")?;
        let pid_file = fs::read_to_string(dir.join("cluster/data/postmaster.pid"))?;
        kill(Pid::from_raw(pid_file.lines().next().unwrap_or_default().parse()?), how)?;
        running.died().await;
        drop(running);
        sleep(down).await;
        *postgres = Some(PrivatePostgres::start_disposable(dir).await?);
        Ok(())
    }

    pub async fn stop(&self) -> anyhow::Result<()> {
        for service in self.services() {
            service.kill().await;
        }
        Ok(self.postgres.lock().await.take().context("Postgres is down")?.stop().await?)
    }

    fn services(&self) -> impl Iterator<Item = &Service> {
        self.workers.iter().chain(&self.ingests)
    }
}

/// Writes the config file that the processes share. The console runs in this process.
async fn console(folder: &Path, database_url: &str) -> anyhow::Result<TestConsole> {
    let (github, key) = (FakeGithub::start().await, Keyring::generate());
    fs::write(folder.join("database.url"), database_url)?;
    fs::write(folder.join("master.key"), key.expose_secret())?;
    let file = testkit::write_workspace_config(folder, &github, SETTINGS);
    fs::write(&file, fs::read_to_string(&file)?.replace("creations_per_minute = 0", ""))?;

    let keyring: Keyring = key.expose_secret().parse()?;
    let webhook_key = keyring.opener::<WebhookSecret>().export();
    fs::write(folder.join("webhook.key"), webhook_key.expose_secret())?;

    let config = Config::load(&file)?;
    let database = TestDatabase::at(database_url).await;
    let clients = Clients::new(&config, Patience::default())?;
    let console = Workspace::console(&config, database.db(), &keyring, &clients, Clock::default())?;
    Ok(TestConsole::around(web::router(console.clone()), console, keyring, database, github))
}

/// Each tenant connects one repository, and saves a key of its own.
async fn sign_up(site: &TestConsole, model: &ScriptedModel, tenants: usize) -> Vec<FakeRepo> {
    site.operator("opal").await.browser.enter_app(&site.github).await;
    let mut repos = Vec::new();
    for number in 0..tenants {
        let (login, slug) = (format!("owner-{number}"), format!("team-{number}"));
        let mut owner = site.person(&login).await;
        site.organization(&slug, &owner).await;
        site.github.add_person(&login, &owner.user.email);
        site.github.set_role(&slug, &login, "admin");
        let files = [("README.md", format!("The shop of {slug}.\n"))];
        repos.push(site.github.create_repo_without_app(&format!("{slug}/shop"), files));
        owner.browser.connect(&slug, &login).await.shows("is connected");
        let (key, url) = (format!("sk-the-key-of-{slug}"), model.url());
        let entries =
            [("API key", &*key), ("Base URL", url.as_str()), ("Model", ScriptedModel::ID)];
        let saved = owner.browser.add_key(&slug, llm::Kind::OpenaiCompatible, &entries);
        saved.await.shows("The key works");
    }
    repos
}
