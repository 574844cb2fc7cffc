//! The real console on a database of its own, with a clock that stands still and mail in a folder.

use std::fs;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use accounts::Registration;
use accounts::mail::{self, MailConfig, Mailer};
use axum::Router;
use chrono::Utc;
use domain::{Clock, Role};
use secrecy::ExposeSecret;
use sqlx::{AssertSqlSafe, Executor};
use store::jobs::Queue;
use store::organizations::Organization;
use store::secrets::Keyring;
use store::users::User;
use store::{DbRole, memberships};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;
use web::{Config, Console, paths};

use crate::{Browser, FakeGithub, TestDatabase};

const HERE: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

pub struct TestConsole {
    /// It has the `db`, the `clock` and the `accounts`.
    pub console: Console,
    pub keyring: Keyring,
    pub database: TestDatabase,
    pub github: FakeGithub,
    router: Router,
    mail_folder: TempDir,
}

/// Someone with an account, and a browser in which they are signed in.
pub struct Person {
    pub user: User,
    pub browser: Browser,
}

#[derive(Debug)]
pub struct SavedMail {
    pub to: String,
    pub subject: String,
    pub body: String,
}

impl TestConsole {
    /// Everyone's, unless a test changes it.
    pub const PASSWORD: &str = "seven quiet herons wading";

    pub async fn start() -> Self {
        Self::start_with(|_| {}).await
    }

    pub async fn start_with(configure: impl FnOnce(&mut Config)) -> Self {
        let mut config = Config::new("http://localhost:8080".parse().expect("a URL"));
        configure(&mut config);
        let database = TestDatabase::create().await;
        let keyring = Keyring::generate().expose_secret().parse().expect("a new key is valid");
        let github = FakeGithub::start().await;
        let (db, clock) = (database.db().acting_as(DbRole::Web), Clock::stopped(Utc::now()));
        let console = Console::new(config, db, &keyring, github.client(), None, clock);
        Self::around(web::router(console.clone()), console, keyring, database, github)
    }

    /// For a console that is part of something larger, which `router` serves.
    pub fn around(
        router: Router,
        console: Console,
        keyring: Keyring,
        database: TestDatabase,
        github: FakeGithub,
    ) -> Self {
        let mail_folder = TempDir::new().expect("a temporary folder can be made");
        Self { router, console, keyring, database, github, mail_folder }
    }

    /// Also listens on loopback, until the second value is dropped.
    pub async fn serve() -> (Self, AbortOnDropHandle<std::io::Result<()>>) {
        let listener = TcpListener::bind((HERE, 0)).await.expect("a port is free");
        let port = listener.local_addr().expect("it has an address").port();
        let url = format!("http://localhost:{port}").parse().expect("a URL");
        let site = Self::start_with(|config| config.public_url = url).await;
        let service = site.router.clone().into_make_service_with_connect_info::<SocketAddr>();
        (site, AbortOnDropHandle::new(tokio::spawn(axum::serve(listener, service).into_future())))
    }

    /// A stranger's.
    pub fn browser(&self) -> Browser {
        Browser::on(self.router.clone(), self.console.config.public_url.clone())
    }

    /// Makes `{name}@example.com` an account, and signs in.
    pub async fn person(&self, name: &str) -> Person {
        let user = self.console.accounts.create_user(registration(name), HERE).await;
        self.signed_in(user.expect("the account can be made")).await
    }

    /// An operator, with a second factor on record.
    pub async fn operator(&self, name: &str) -> Person {
        let link = self.console.accounts.operator_link().await.expect("a link can be made");
        let (_, token) = link.query_pairs().next().expect("it has a token");
        let user = self.console.accounts.create_operator(&token, registration(name), HERE).await;
        let mut person = self.signed_in(user.expect("the account can be made")).await;
        self.add_authenticator_app(&mut person).await;
        person
    }

    /// Returns the app. Its first code is spent, so move the clock on before using another.
    pub async fn add_authenticator_app(&self, person: &mut Person) -> totp_rs::Totp {
        let accounts = &self.console.accounts;
        person.browser.post(paths::APP_BEGIN, &[]).await;
        let setup =
            accounts.app_setup(&person.user).await.ok().flatten().expect("set-up has begun");
        let app = totp_rs::Totp::from_url(setup.otpauth_url).expect("an app can read the URL");
        person.browser.submit("Turn on", &[("Code", &self.code(&app))]).await.shows("app is on");
        app
    }

    /// What the app shows now.
    pub fn code(&self, app: &totp_rs::Totp) -> String {
        app.generate(self.console.clock.now().timestamp().unsigned_abs()).to_string()
    }

    /// Its slug is made from its name.
    pub async fn organization(&self, name: &str, owner: &Person) -> Organization {
        let org = self.console.accounts.create_organization(&owner.user, name, "", HERE).await;
        org.expect("the organization can be made")
    }

    /// A new person, with this role.
    pub async fn member(&self, name: &str, org: &Organization, role: Role) -> Person {
        let person = self.person(name).await;
        let mut tx = self.console.db.tenant(org.id).await.expect("Postgres is up");
        let added = memberships::add(&mut tx, person.user.id, role, self.console.clock.now()).await;
        added.and(tx.commit().await).expect("the member can be added");
        person
    }

    /// Delivers the queued mail, and returns all that has come since the last call.
    pub async fn mail(&self) -> Vec<SavedMail> {
        let folder = self.mail_folder.path().to_owned();
        let config = MailConfig { smtp_url: None, sender: "plumbline@example.com".into(), folder };
        let db = self.database.db().acting_as(DbRole::Worker);
        let mailer = Mailer::new(config, db.clone(), &self.keyring).expect("a mailer");
        let deliver = move |job, attempt| mail::deliver(mailer.clone(), job, attempt);
        let failures = Queue::new(&db, 1).handle(deliver).drain().await;
        assert_eq!(failures.expect("the queue works"), [""; 0]);

        let files = fs::read_dir(&self.mail_folder).expect("the folder is there").flatten();
        let mut paths: Vec<_> = files.map(|file| file.path()).collect();
        paths.sort();
        let take =
            |path| fs::read_to_string(path).and_then(|text| fs::remove_file(path).and(Ok(text)));
        paths.iter().map(|path| SavedMail::parse(&take(path).expect("mail can be read"))).collect()
    }

    /// Runs SQL as the superuser, for a state that no page can bring about.
    pub async fn execute(&self, sql: &str) {
        self.database.owner().await.execute(AssertSqlSafe(sql)).await.expect("the SQL runs");
    }

    /// The one text column of a query, as the superuser.
    pub async fn query(&self, sql: &str) -> Vec<String> {
        let query = sqlx::query_scalar(AssertSqlSafe(sql));
        query.fetch_all(&mut self.database.owner().await).await.expect("the SQL runs")
    }

    /// In a new browser.
    pub async fn signed_in(&self, user: User) -> Person {
        let mut browser = self.browser();
        let credentials = [("email", user.email.as_str()), ("password", Self::PASSWORD)];
        browser.post(paths::SIGN_IN, &credentials).await.shows("Sign out");
        Person { user, browser }
    }
}

impl SavedMail {
    /// The first URL in it.
    pub fn link(&self) -> &str {
        let link = self.body.split_whitespace().find(|word| word.starts_with("http"));
        link.unwrap_or_else(|| panic!("no link in {self:?}"))
    }

    pub fn parse(text: &str) -> Self {
        let (head, body) = text.split_once("\r\n\r\n").expect("mail has a body");
        let head = head.replace("\r\n ", " ");
        let header =
            |name| head.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        Self {
            to: header("To: ").into(),
            subject: header("Subject: ").into(),
            body: body.replace('\r', ""),
        }
    }
}

fn registration(name: &str) -> Registration {
    Registration {
        email: format!("{name}@example.com").parse().expect("the name suits an address"),
        name: name.to_owned(),
        password: Some(TestConsole::PASSWORD.into()),
        github_id: None,
    }
}
