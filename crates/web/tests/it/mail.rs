use std::process::Stdio;

use accounts::mail::{self, Letter, MailConfig, Mailer, Outbox};
use serde_json::Value;
use store::jobs::Queue;
use testkit::{Browser, TestConsole, soon};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;
use tokio::process::Command;
use web::paths;

use crate::steps::*;

fn config(smtp_url: &str, sender: &str) -> MailConfig {
    MailConfig { smtp_url: Some(smtp_url.into()), sender: sender.into(), folder: "unused".into() }
}

/// Returns the errors.
async fn deliver_to(site: &TestConsole, port: u16) -> Vec<String> {
    let config = config(&format!("smtp://127.0.0.1:{port}"), "Plumbline <reviews@example.com>");
    let mailer = Mailer::new(config, site.console.db.clone(), &site.keyring).unwrap();
    let deliver = move |job, attempt| mail::deliver(mailer.clone(), job, attempt);
    Queue::new(&site.console.db, 1).handle(deliver).drain().await.unwrap()
}

async fn listen() -> (u16, TcpListener) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    (listener.local_addr().unwrap().port(), listener)
}

#[tokio::test]
async fn mail_goes_only_if_its_transaction_commits_and_is_deleted_once_sent() {
    let site = TestConsole::start().await;
    for (subject, commits) in [("Lost", false), ("Kept", true)] {
        let mut tx = site.console.db.global().await.unwrap();
        let letter = Letter { subject: subject.into(), body: "Grüße\n".into() };
        Outbox::new(&site.keyring).queue(&mut tx, ADA, letter).await.unwrap();
        if commits {
            tx.commit().await.unwrap();
        }
    }
    let mail = only_mail(&site).await;
    assert_eq!((mail.subject.as_str(), mail.body.trim()), ("Kept", "Grüße"));
    assert_eq!(site.query("SELECT id FROM secrets").await, [""; 0]);
}

#[tokio::test]
async fn mail_is_kept_while_the_server_fails_and_deleted_after_the_last_try() {
    let site = TestConsole::start().await;
    let (port, listener) = listen().await;
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    ask_for_link(&mut site.browser(), paths::SIGN_UP, ADA).await.shows("Check your mail");

    for _ in 0..10 {
        assert_eq!(site.query("SELECT purpose FROM secrets").await, ["queued-mail"]);
        let [error] = deliver_to(&site, port).await.try_into().unwrap();
        assert!(
            error.contains("the SMTP server did not take the mail") && !error.contains("token")
        );
        site.database.make_jobs_due().await;
    }
    assert_eq!(site.query("SELECT purpose FROM secrets").await, [""; 0]);
}

#[tokio::test]
async fn bad_mail_settings_are_named_without_the_password() {
    let site = TestConsole::start().await;
    for (url, sender, expected) in [
        ("http://me:hunter2@localhost", ADA, "SMTP URL"),
        ("smtp://me:hunter2@localhost", "nobody", "sender"),
    ] {
        let error =
            Mailer::new(config(url, sender), site.console.db.clone(), &site.keyring).err().unwrap();
        let error = format!("{error:#}");
        assert!(error.contains(expected) && !error.contains("hunter2"), "{error}");
    }
}

#[tokio::test]
#[ignore = "needs mailpit"]
async fn a_real_smtp_server_gets_plain_text_with_a_link_that_works() {
    let [smtp, http] = [listen().await, listen().await].map(|(port, _)| port);
    let folder = tempfile::tempdir().unwrap();
    let mut mailpit = Command::new("mailpit")
        .args(["--smtp", &format!("127.0.0.1:{smtp}"), "--listen", &format!("127.0.0.1:{http}")])
        .args(["--disable-version-check", "--smtp-disable-rdns"])
        .env("TMPDIR", folder.path())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .expect("mailpit is on PATH");
    let mut log = BufReader::new(mailpit.stdout.take().unwrap()).lines();
    while !soon(log.next_line()).await.unwrap().expect("mailpit runs").contains("accessible via") {}

    let site = TestConsole::start().await;
    ask_for_link(&mut site.browser(), paths::SIGN_UP, ADA).await;
    assert_eq!(deliver_to(&site, smtp).await, [""; 0]);

    let mut api = Browser::at(format!("http://127.0.0.1:{http}").parse().unwrap());
    let mail: Value = serde_json::from_str(&api.open("/api/v1/message/latest").await.body).unwrap();
    assert_eq!(
        [&mail["From"]["Address"], &mail["To"][0]["Address"], &mail["HTML"]],
        ["reviews@example.com", ADA, ""]
    );
    let link =
        mail["Text"].as_str().unwrap().lines().find(|line| line.starts_with("http")).unwrap();
    site.browser().open(link).await.shows("Finish signing up");
}
