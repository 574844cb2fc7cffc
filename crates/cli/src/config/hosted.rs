//! The parts of the configuration that only the hosted workspace has.

use std::net::SocketAddr;
use std::path::PathBuf;

use accounts::SessionLifetimes;
use accounts::mail::MailConfig;
use anyhow::Context;
use ipnet::IpNet;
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

    pub fn mail_folder(&self) -> anyhow::Result<PathBuf> {
        Ok(self.work_dir()?.join("mail"))
    }
}

fn local_url(listen: SocketAddr) -> Url {
    format!("http://localhost:{}", listen.port()).parse().expect("any port makes a URL")
}
