//! The self-hosted daemon: ingest and a worker in one process, for a config file's organizations.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use ingest::{Sender, Senders};
use prometheus::Registry;
use store::{Db, DbRole, organizations};
use worker::{ConfiguredOrg, Metrics, Tenants, Worker};

use crate::{Clients, Config, probes};

pub struct Daemon {
    pub router: Router,
    pub worker: Arc<Worker>,
}

impl Daemon {
    pub async fn new(config: &Config, db: &Db, clients: Clients) -> anyhow::Result<Self> {
        let providers = config.providers()?;
        let (mut senders, mut tenants) = (Vec::new(), HashMap::new());
        for org in &config.orgs {
            let id = organizations::ensure(db, &org.login).await?;
            let login = org.login.clone();
            match org.webhook_secret() {
                Ok(secret) => senders.push(Sender { org: id, login: login.clone(), secret }),
                Err(error) => tracing::warn!(org = login, %error, "its webhooks will be refused"),
            }
            let setup = |repository| config.setup(Some(org), repository, &providers);
            let repositories =
                org.repositories.keys().map(|name| (name.clone(), setup(Some(name))));
            let (app, repositories) = (clients.app(org)?, repositories.collect());
            tenants.insert(id, ConfiguredOrg { login, app, setup: setup(None), repositories });
        }

        let registry = Registry::new();
        clients.register_metrics(&registry)?;
        let worker = Worker::start(worker::Config {
            db: db.acting_as(DbRole::Worker),
            tenants: Tenants::Configured(tenants),
            models: clients.models,
            mirrors: clients.mirrors,
            metrics: Metrics::register(&registry)?,
            concurrency: config.worker.concurrency.get(),
            reconcile_every: config.reconcile_every(),
            drain: config.drain(),
            progress_pace: clients.progress_pace,
        });
        let router = ingest::router(db.acting_as(DbRole::Ingest), Senders::Configured(senders));
        let router = probes::beside(router, db, &registry)?;
        Ok(Self { router, worker: worker.await? })
    }
}
