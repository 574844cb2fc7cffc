//! The hosted workspace: its three roles, each alone or all in one process.
//!
//! Invariant: ingest is made from the webhook secret's opener, and is never handed the keyring
//! or Stripe's secret key. Each role has only its own rights in the database, in one process too.

use std::sync::Arc;

use accounts::mail::{Mailer, Outbox};
use axum::Router;
use billing::Billing;
use domain::Clock;
use ingest::{CentralSecret, Senders};
use integrations::{CentralApp, Setups};
use prometheus::Registry;
use store::secrets::{Keyring, Opener, WebhookSecret};
use store::{Db, DbRole};
use tokio_util::sync::CancellationToken;
use web::Console;
use worker::{Bookkeeper, Hosted, Metrics, Tenants, Worker};

use crate::{Clients, Config, probes};

pub struct Workspace {
    /// The console, the webhooks and the probes.
    pub router: Router,
    pub console: Console,
    pub worker: Arc<Worker>,
}

impl Workspace {
    pub async fn new(
        config: &Config,
        db: &Db,
        keyring: &Keyring,
        clients: Clients,
        clock: Clock,
    ) -> anyhow::Result<Self> {
        let registry = Registry::new();
        let console = Self::console(config, db, keyring, &clients, clock.clone())?;
        let worker = Self::worker(config, db, keyring, clients, &registry, clock.clone()).await?;
        let router =
            web::router(console.clone()).merge(Self::ingest(config, db, keyring.opener(), clock)?);
        let router = probes::beside(router, db, &registry)?;
        Ok(Self { router, console, worker })
    }

    pub fn console(
        config: &Config,
        db: &Db,
        keyring: &Keyring,
        clients: &Clients,
        clock: Clock,
    ) -> anyhow::Result<Console> {
        let db = &db.acting_as(DbRole::Web);
        let (github, billing) = (clients.github.clone(), Self::billing(config, db, &clock)?);
        Ok(Console::new(config.console(), db.clone(), keyring, github, billing, clock))
    }

    pub fn ingest(
        config: &Config,
        db: &Db,
        opener: Opener<WebhookSecret>,
        clock: Clock,
    ) -> anyhow::Result<Router> {
        let db = &db.acting_as(DbRole::Ingest);
        let senders = Senders::Hosted(CentralSecret::new(opener, clock.clone()));
        let stripe = config.stripe_webhook_secret()?;
        let stripe = stripe.map(|secret| ingest::stripe_router(db.clone(), secret, clock));
        Ok(ingest::router(db.clone(), senders).merge(stripe.unwrap_or_default()))
    }

    pub async fn worker(
        config: &Config,
        db: &Db,
        keyring: &Keyring,
        clients: Clients,
        registry: &Registry,
        clock: Clock,
    ) -> anyhow::Result<Arc<Worker>> {
        let db = &db.acting_as(DbRole::Worker);
        clients.register_metrics(registry)?;
        let bookkeeper = Self::billing(config, db, &clock)?.map(|billing| {
            Arc::new(Bookkeeper { db: db.clone(), billing, outbox: Outbox::new(keyring) })
        });
        let hosted = Hosted {
            bookkeeper,
            app: CentralApp::new(clients.github, keyring.opener()),
            setups: Setups::new(config.terms(), keyring),
            outbox: Outbox::new(keyring),
            public_url: config.public_url(),
        };
        let worker = Worker::start(worker::Config {
            db: db.clone(),
            tenants: Tenants::Hosted(Box::new(hosted)),
            // A CLI would spend the operator's own subscription.
            models: clients.models.without_clis(),
            mirrors: clients.mirrors,
            metrics: Metrics::register(registry)?,
            concurrency: config.worker.concurrency.get(),
            reconcile_every: config.reconcile_every(),
            drain: config.drain(),
            progress_pace: clients.progress_pace,
        });
        Ok(worker.await?)
    }

    fn billing(config: &Config, db: &Db, clock: &Clock) -> anyhow::Result<Option<Arc<Billing>>> {
        let billing = |stripe| Billing::new(stripe, db.clone(), config.public_url(), clock.clone());
        Ok(config.stripe()?.map(billing).map(Arc::new))
    }

    pub fn mailer(config: &Config, db: &Db, keyring: &Keyring) -> anyhow::Result<Mailer> {
        Mailer::new(config.mailer()?, db.acting_as(DbRole::Worker), keyring)
    }

    /// All that the worker role does, until `shutdown`.
    pub async fn work(
        worker: Arc<Worker>,
        db: &Db,
        mailer: Mailer,
        shutdown: CancellationToken,
    ) -> anyhow::Result<()> {
        let db = &db.acting_as(DbRole::Worker);
        tokio::try_join!(worker.run(shutdown.clone()), worker::keep_house(db, mailer, shutdown))?;
        Ok(())
    }
}
