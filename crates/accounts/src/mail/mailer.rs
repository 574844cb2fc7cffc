//! Hands mail to an SMTP server or, with none, saves it in a folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use lettre::message::header::{ContentTransferEncoding, ContentType};
use lettre::message::{Body, Mailbox, MessageBuilder};
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use secrecy::{ExposeSecret, SecretString};
use store::Db;
use store::secrets::{Keyring, Opener, QueuedMail};
use tokio::fs::DirBuilder;
use uuid::Uuid;

use super::Mail;

pub struct MailConfig {
    /// `smtps://USER:PASSWORD@HOST`, or `smtp://USER:PASSWORD@HOST?tls=required` for STARTTLS.
    /// Plain `smtp://` is not encrypted.
    pub smtp_url: Option<SecretString>,
    /// Such as `Plumbline <reviews@example.com>`.
    pub sender: String,
    /// Where mail is saved when there is no SMTP server.
    pub folder: PathBuf,
}

/// Clones share their connections.
#[derive(Clone)]
pub struct Mailer {
    pub(super) db: Db,
    pub(super) opener: Arc<Opener<QueuedMail>>,
    sender: Mailbox,
    smtp: Option<AsyncSmtpTransport<Tokio1Executor>>,
    folder: PathBuf,
}

impl Mailer {
    /// Call it within the async runtime.
    pub fn new(config: MailConfig, db: Db, keyring: &Keyring) -> Result<Self> {
        let sender = config.sender.trim().parse();
        let sender = sender.context("the mail sender should look like Name <name@example.com>")?;
        let smtp = config.smtp_url.map(|url| {
            // The library's error is left out, in case it quotes the password.
            let builder =
                AsyncSmtpTransport::<Tokio1Executor>::from_url(url.expose_secret().trim());
            builder.ok().context("the SMTP URL should look like smtps://USER:PASSWORD@HOST")
        });
        let smtp = smtp.transpose()?.map(|builder| builder.build());
        Ok(Self { db, opener: Arc::new(keyring.opener()), sender, smtp, folder: config.folder })
    }

    pub(super) async fn send(&self, id: Uuid, Mail { to, letter }: Mail) -> Result<()> {
        let message = Message::builder()
            .message_id(Some(format!("<{id}@{}>", self.sender.email.domain())))
            .from(self.sender.clone())
            .to(Mailbox::new(None, to.parse()?))
            .subject(letter.subject)
            .header(ContentType::TEXT_PLAIN);
        let Some(smtp) = &self.smtp else {
            let path = self.folder.join(format!("{id}.eml"));
            let saved = self.save(&path, message, &letter.body).await;
            saved.with_context(|| format!("cannot save mail as {}", path.display()))?;
            tracing::info!(path = %path.display(), "no SMTP server is set, so mail was saved");
            println!("Mail for {to} is saved in {}", path.display());
            return Ok(());
        };
        smtp.send(message.body(letter.body)?)
            .await
            .context("the SMTP server did not take the mail")?;
        Ok(())
    }

    async fn save(&self, path: &Path, message: MessageBuilder, text: &str) -> Result<()> {
        // People read these with `cat`, and quoted-printable would break the link across lines.
        let text = text.lines().flat_map(|line| [line, "\r\n"]).collect::<String>();
        let body =
            Body::dangerous_pre_encoded(text.into_bytes(), ContentTransferEncoding::EightBit);
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder).await?;
        Ok(tokio::fs::write(path, message.body(body)?.formatted()).await?)
    }
}
