//! `plumbline admin doctor`, for the workspace and the daemon alike.
//!
//! Invariant: it changes nothing and sends nothing, and one check's failure hides no other that
//! can still be made.

mod app;
mod service;

use std::process::ExitCode;

use anyhow::Context;
use integrations::CentralApp;
use store::Db;

use self::app::Expected;
use crate::database::Database;
use crate::{Clients, Config, Patience, master_key, terminal};

/// What a check found. Whatever is not well says how to mend it.
enum Health {
    Well(String),
    Warning(String),
    Broken(String),
}

#[derive(Default)]
struct Chart {
    is_broken: bool,
}

impl Chart {
    /// Prints at once, since the next check may wait for a host that does not answer.
    fn note(&mut self, subject: &str, found: anyhow::Result<Health>) -> anyhow::Result<()> {
        let health = found.unwrap_or_else(|error| Health::Broken(format!("{error:#}")));
        self.is_broken |= matches!(health, Health::Broken(_));
        let (word, text) = match health {
            Health::Well(text) => ("ok", text),
            Health::Warning(text) => ("warning", text),
            Health::Broken(text) => ("FAILED", text),
        };
        Ok(terminal::print(&terminal::plain(&format!("{word:<8} {subject}: {text}")))?)
    }

    /// Notes a failure, or hands on what further checks need.
    fn need<T>(&mut self, subject: &str, found: anyhow::Result<T>) -> anyhow::Result<Option<T>> {
        found.map(Some).or_else(|error| self.note(subject, Err(error)).map(|()| None))
    }
}

/// Exits with 1 if anything has failed.
pub async fn run(config: &Config) -> anyhow::Result<ExitCode> {
    let (mut chart, clients) = (Chart::default(), Clients::new(config, Patience::default())?);
    let is_daemon = !config.orgs.is_empty();
    if let Some(database) = chart.need("Database", Database::visit(config).await)? {
        chart.note("Database", Ok(Health::Well("it answers, and its schema is current".into())))?;
        chart.note("Workers", service::workers(&database.db).await)?;
        chart.note("Queue", service::queue(&database.db).await)?;
        if !is_daemon {
            check_workspace(&mut chart, config, &database.db, &clients).await?;
        }
        database.close().await?;
    }
    for org in &config.orgs {
        let subject = format!("GitHub App of {}", org.login);
        if let Some(app) = chart.need(&subject, clients.app(org))? {
            let has_webhook = org.webhook_secret().is_ok();
            app::check(&mut chart, &subject, &app, &Expected::daemon(has_webhook)).await?;
        }
    }
    if !is_daemon {
        chart.note("Mail", service::mail(config).await)?;
        check_stripe(&mut chart, config).await?;
    }
    chart.note("Git", service::git().await)?;
    chart.note("Disk", service::disk(config))?;
    Ok(if chart.is_broken { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

async fn check_workspace(
    chart: &mut Chart,
    config: &Config,
    db: &Db,
    clients: &Clients,
) -> anyhow::Result<()> {
    let Some(keyring) = chart.need("Master key", master_key::open(config, db).await)? else {
        return Ok(());
    };
    chart.note("Master key", service::master_key(config, db, &keyring).await)?;
    let central = CentralApp::new(clients.github.clone(), keyring.opener());
    let saved = central.get(&mut db.global().await?).await;
    let saved = saved.with_context(|| format!("see {}operator/github", config.public_url()));
    let Some(saved) = chart.need("GitHub App", saved)? else { return Ok(()) };
    let expected = Expected::workspace(saved.about.has_webhook, &config.public_url())?;
    app::check(chart, "GitHub App", &saved.client, &expected).await
}

async fn check_stripe(chart: &mut Chart, config: &Config) -> anyhow::Result<()> {
    chart.need("Stripe", config.stripe_webhook_secret())?;
    match chart.need("Stripe", config.stripe())? {
        Some(Some(stripe)) => {
            for billing::Check { subject, result } in stripe.check().await {
                let subject = format!("Stripe, {}", subject.to_lowercase());
                chart.note(&subject, result.map(Health::Well).map_err(Into::into))?;
            }
            Ok(())
        }
        Some(None) => chart.note("Stripe", Ok(Health::Well("billing is off".into()))),
        None => Ok(()),
    }
}
