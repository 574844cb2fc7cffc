//! Mail, from the transaction that causes it to the server that takes it.
//!
//! A letter may hold a link that opens an account, and the queue's rows are logged. So the job
//! holds only an id, and the letter is a sealed secret that is deleted once it has been sent.

pub(crate) mod letters;
mod mailer;

use anyhow::Context;
use domain::Role;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use store::jobs::failures::Failure;
use store::jobs::{self, Attempt, Job};
use store::secrets::{self, Keyring, QueuedMail, Sealer};
use store::{GlobalTx, TenantTx, memberships};
use uuid::Uuid;

pub use mailer::{MailConfig, Mailer};

/// Plain text.
#[derive(Clone, Serialize, Deserialize)]
pub struct Letter {
    pub subject: String,
    pub body: String,
}

#[derive(Serialize, Deserialize)]
struct Mail {
    to: String,
    letter: Letter,
}

#[derive(Serialize, Deserialize)]
pub struct SendMail {
    id: Uuid,
}

impl Job for SendMail {
    const NAME: &'static str = "send_mail";
}

/// A letter is deleted with its last attempt, since it may hold a link that opens an account.
pub fn is_lost(job: &Failure) -> bool {
    job.kind == SendMail::NAME && job.next_attempt_at.is_none()
}

/// The right to queue mail, and not to read it.
pub struct Outbox(Sealer<QueuedMail>);

impl Outbox {
    pub fn new(keyring: &Keyring) -> Self {
        Self(keyring.sealer())
    }

    /// The letter is sent if the transaction commits.
    pub async fn queue(&self, tx: &mut GlobalTx, to: &str, letter: Letter) -> store::Result<()> {
        let id = Uuid::now_v7();
        let mail = serde_json::json!(Mail { to: to.to_owned(), letter });
        self.0.seal(tx, id, &mail.to_string().into()).await?;
        jobs::enqueue(tx, &SendMail { id }).await
    }

    pub async fn tell_owners(&self, tx: &mut TenantTx, letter: Letter) -> store::Result<()> {
        for member in memberships::list(tx).await? {
            if member.role == Role::Owner && !member.is_suspended {
                self.queue(tx, &member.email, letter.clone()).await?;
            }
        }
        Ok(())
    }
}

/// The handler for [`SendMail`]. A crash just after sending sends it twice, under one `Message-ID`.
pub async fn deliver(mailer: Mailer, job: SendMail, attempt: Attempt) -> anyhow::Result<()> {
    let sealed = mailer.opener.open(&mut mailer.db.global().await?, job.id).await?;
    let Some(sealed) = sealed else { return Ok(()) };
    // The parser's own error could quote the letter.
    let mail =
        serde_json::from_str(sealed.expose_secret()).ok().context("queued mail is damaged")?;
    let sent = mailer.send(job.id, mail).await;
    if sent.is_ok() || attempt.is_last {
        let mut tx = mailer.db.global().await?;
        secrets::delete::<QueuedMail>(&mut tx, job.id).await?;
        tx.commit().await?;
    }
    sent
}
