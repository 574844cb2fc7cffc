//! The parts of the configuration that only the hosted workspace has.

use std::net::SocketAddr;
use std::path::PathBuf;

use accounts::SessionLifetimes;
use accounts::mail::MailConfig;
use anyhow::Context;
use ipnet::IpNet;
use secrecy::SecretString;
use url::Url;

use super::{Config, Secret};

pub struct Workspace {
    pub master_key: Option<Secret>,
    pub webhook_key: Option<Secret>,
    pub trusted_proxies: Vec<IpNet>,
    /// Hosts that a tenant's provider may be on, though they are private or speak plain HTTP.
    pub allowed_provider_hosts: Vec<String>,
    pub sessions: SessionLifetimes,
}

pub struct Mail {
    pub smtp_url: Option<Secret>,
    /// It is set whenever `smtp_url` is.
    pub sender: Option<String>,
    /// Whether people can get at mail that is sent to them.
    pub arrives: bool,
}

pub struct Billing {
    pub secret_key: Secret,
    pub webhook_secret: Secret,
    pub price: String,
    pub terms_url: Url,
    pub privacy_url: Url,
    pub api_url: Url,
}

impl Config {
    /// With none set, it is this machine by name, since a passkey cannot belong to an IP address.
    pub fn public_url(&self) -> Url {
        self.server.public_url.clone().unwrap_or_else(|| local_url(self.server.listen))
    }

    pub fn terms(&self) -> integrations::Terms {
        integrations::Terms::new(self.review.clone(), self.workspace.allowed_provider_hosts.clone())
    }

    pub fn console(&self) -> web::Config {
        web::Config {
            terms: self.terms(),
            trusted_proxies: self.workspace.trusted_proxies.clone(),
            sessions: self.workspace.sessions,
            mail_arrives: self.mail.arrives,
            ..web::Config::new(self.public_url())
        }
    }

    pub fn mailer(&self) -> anyhow::Result<MailConfig> {
        Ok(MailConfig {
            smtp_url: self
                .mail
                .smtp_url
                .as_ref()
                .map(Secret::read)
                .transpose()
                .context("[mail]")?,
            sender: self
                .mail
                .sender
                .clone()
                .unwrap_or_else(|| "Plumbline <plumbline@localhost>".into()),
            folder: self.mail_folder()?,
        })
    }

    pub fn stripe(&self) -> anyhow::Result<Option<billing::Stripe>> {
        let Some(table) = &self.billing else { return Ok(None) };
        Ok(Some(billing::Stripe::new(billing::Config {
            secret_key: table.secret_key.read().context("[billing]")?,
            price: table.price.clone(),
            terms_url: table.terms_url.clone(),
            privacy_url: table.privacy_url.clone(),
            api_url: table.api_url.clone(),
        })?))
    }

    pub fn stripe_webhook_secret(&self) -> anyhow::Result<Option<SecretString>> {
        self.billing
            .as_ref()
            .map(|table| table.webhook_secret.read().context("[billing]"))
            .transpose()
    }

    pub fn mail_folder(&self) -> anyhow::Result<PathBuf> {
        Ok(self.work_dir()?.join("mail"))
    }
}

fn local_url(listen: SocketAddr) -> Url {
    format!("http://localhost:{}", listen.port()).parse().expect("any port makes a URL")
}
