//! Times every page of the console against a large workspace: `just bench-pages`.
//!
//! A request passes through the whole router, session and guards included, but through no socket.
//! It fails if a page is over the target, or is not found.

mod api;
mod seed;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use chrono::{Months, TimeDelta, Utc};
use domain::Clock;
use http::{Method, StatusCode};
use plumbline::{Clients, Config, Patience, Workspace};
use secrecy::ExposeSecret;
use store::secrets::Keyring;
use testkit::{Browser, FakeGithub, FakeStripe, TestConsole, TestDatabase};

use seed::Seeded;

const TARGET: Duration = Duration::from_millis(20);
/// After five runs of a statement, Postgres may change to a generic plan.
const WARM_UP: usize = 25;
const SAMPLES: usize = 100;

#[tokio::main]
async fn main() -> ExitCode {
    let only = std::env::args().nth(1).unwrap_or_default();
    let stripe = FakeStripe::start(Clock::default()).await;
    let site = console_with_billing(&stripe).await;
    let mut person = site.operator("opal").await;
    let org = site.organization("Acme", &person).await;
    eprintln!("Seeding…");
    let seeded = seed::workspace(&site, org.id).await;

    let requests = match &*only {
        "api" => api::prepare(&site, &mut person.browser, &seeded).await,
        _ => [routes(&seeded), variants(&seeded)].concat(),
    };

    let mut is_met = true;
    println!("{:>7} {:>7} {:>6} {:>4}  page", "p50 ms", "p95 ms", "status", "KiB");
    for (name, path) in requests {
        if !name.contains(&only) {
            continue;
        }
        // A token's requests are limited by the minute.
        site.console.clock.advance(TimeDelta::minutes((only == "api").into()));
        let page = person.browser.fetch(Method::GET, &path, &[]).await;
        let [p50, p95] = percentiles(&mut person.browser, &path).await;
        let is_missed = page.status == StatusCode::NOT_FOUND;
        let remark = match () {
            () if is_missed || page.status.is_server_error() => "  <- not opened",
            () if p95 > TARGET => "  <- slow",
            () => "",
        };
        is_met &= remark.is_empty();
        let [p50, p95] = [p50, p95].map(|time| time.as_secs_f64() * 1e3);
        let (status, size) = (page.status.as_u16(), page.body.len() / 1024);
        println!("{p50:7.1} {p95:7.1} {status:6} {size:4}  {name}{remark}");
    }
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn console_with_billing(stripe: &FakeStripe) -> TestConsole {
    let (github, database) = (FakeGithub::start().await, TestDatabase::create().await);
    let folder = tempfile::tempdir().expect("a temporary folder");
    let server = format!("public_url = 'http://localhost:8080'\n{}", stripe.config());
    let file = testkit::write_workspace_config(folder.path(), &github, &server);
    let config = Config::load(&file).expect("a valid config");
    let clients = Clients::new(&config, Patience::default()).expect("clients");
    let keyring = Keyring::generate().expose_secret().parse().expect("a new key is valid");
    let clock = Clock::stopped(Utc::now());
    let workspace = Workspace::new(&config, database.db(), &keyring, clients, clock).await;
    let Workspace { router, console, .. } = workspace.expect("a workspace");
    TestConsole::around(router, console, keyring, database, github)
}

async fn percentiles(browser: &mut Browser, path: &str) -> [Duration; 2] {
    let mut times = Vec::new();
    for _ in 0..WARM_UP + SAMPLES {
        let started = Instant::now();
        browser.fetch(Method::GET, path, &[]).await;
        times.push(started.elapsed());
    }
    let mut times = times.split_off(WARM_UP);
    times.sort();
    [50, 95].map(|percent| times[SAMPLES * percent / 100 - 1])
}

/// Every GET route, so that a new page is timed with no edit here.
fn routes(seeded: &Seeded) -> Vec<(String, String)> {
    let pages = web::routes().into_iter().filter(|route| route.method == Method::GET);
    pages.map(|route| (route.path.to_owned(), fill(route.path, seeded))).collect()
}

/// A parameter is known by the segment before it.
fn fill(route: &str, seeded: &Seeded) -> String {
    let mut filled: Vec<&str> = Vec::new();
    for segment in route.split('/') {
        filled.push(match (segment.starts_with('{'), filled.last().copied()) {
            (false, _) => segment,
            (_, Some("o" | "leave")) => "acme",
            (_, Some("reviews")) => &seeded.review,
            (_, Some("people" | "users")) => &seeded.member,
            (_, Some("organizations")) => &seeded.org,
            (_, Some("keys")) => "openai",
            _ => "1",
        });
    }
    filled.join("/")
}

fn variants(
    Seeded { old_review, huge_review, running_review, .. }: &Seeded,
) -> Vec<(String, String)> {
    let filters = [
        "repository=acme/service-1",
        "repository=acme/service-200",
        "repository=acme/none",
        "outcome=passed",
        "outcome=failed",
        "outcome=running",
        "author=Dev-1",
        "author=dev-300",
        "author=nobody",
        "number=1",
        "number=4000",
        "repository=acme/service-1&number=1",
        "repository=acme/service-1&outcome=partial&author=dev-7",
        // Each is common alone, and they never meet.
        "repository=acme/service-1&author=renovate",
        "outcome=blocked&author=renovate",
    ];
    let history =
        |name: &str, query: &str| (format!("history: {name}"), format!("/o/acme/reviews?{query}"));
    let review =
        |name: &str, rest: &str| (format!("review: {name}"), format!("/o/acme/reviews/{rest}"));
    let last_month = (Utc::now() - Months::new(1)).format("%Y-%m");
    let others = [
        ("usage: a whole month".to_owned(), format!("/o/acme/usage?month={last_month}")),
        ("analytics: a whole month".to_owned(), format!("/o/acme/analytics?month={last_month}")),
        history("90,000 deep", &format!("before={old_review}")),
        history("90,000 deep, going back", &format!("after={old_review}")),
        history(
            "90,000 deep, filtered",
            &format!("before={old_review}&outcome=failed&author=dev-1"),
        ),
        review("running", running_review),
        review("10,000 files", huge_review),
        review("10,000 files, last page", &format!("{huge_review}?files=200")),
    ];
    filters.map(|filter| history(filter, filter)).into_iter().chain(others).collect()
}
