//! What `docker compose up` would run, without containers.

mod stack;

use std::collections::HashMap;
use std::fs;
use std::time::Duration;

use testkit::{Browser, FakeGithub, FakeRepo, ScriptedModel};
use tokio::process::Command;
use web::paths;

use self::stack::{REPOSITORY, Stack, services};
use crate::run;
use crate::workspace::become_operator;

const CODE: &str = "launch_codes();";
const KEY: &str = "sk-Zq81mTenantsOwnKey7w4x";

#[tokio::test]
#[ignore = "needs docker-compose, caddy, mailpit, rotel-agent, promtool and curl"]
async fn the_composed_services_review_a_pull_request_in_one_trace_and_drain() {
    let (github, model) = (FakeGithub::start().await, ScriptedModel::start().await);
    github.set_calls_left(4321);
    let (mut stack, origin) = compose_up(&github).await;
    let repo = set_up(&stack, &origin, &github, &model).await;
    model.always_finds("a.rs", CODE, "It launches");
    let open_pull = async |text: String| {
        let pull = repo.open_pull([("a.rs", text)]);
        let (opened, url) = (github.take_webhooks().pop().unwrap(), origin.clone());
        let secret = github.registration().webhook_secret;
        assert_eq!(opened.deliver(&(url + "/webhooks/github"), &secret).await.unwrap(), 202);
        pull
    };

    let key_checks = model.requests().len();
    let first = open_pull(format!("{CODE}\n")).await;
    stack.until("worker", async || stack.log("worker").contains("ended an attempt")).await;
    assert_eq!(first.check().unwrap().conclusion.as_deref(), Some("failure"));
    assert_eq!(first.threads().len(), 1);
    let calls = model.requests().len() - key_checks;
    check_metrics(&stack, &origin).await;

    // Two such calls outlast the drain that a worker has unless it is told otherwise.
    model.think_for(Duration::from_secs(3));
    model.hold();
    let held = model.requests().len() + 1;
    let second = open_pull(format!("more();\n{CODE}\n")).await;
    model.arrived(held).await;
    for role in ["worker", "web", "ingest"] {
        stack.terminate(role);
    }
    stack.ends_well("web").await;
    stack.ends_well("ingest").await;
    stack.wait_until_healthy("worker").await;
    model.release();
    stack.ends_well("worker").await;
    assert_eq!(second.check().unwrap().conclusion.as_deref(), Some("failure"));

    let log = stack.log("worker");
    let ended = log.lines().find(|line| line.contains("ended an attempt")).unwrap();
    let ended: serde_json::Value = serde_json::from_str(ended).unwrap();
    let turns = async || stack.log("collector").matches("tend pull request").count() >= 2;
    stack.until("collector", turns).await;
    check_trace(&stack.log("collector"), ended["trace"].as_str().unwrap(), calls);
    stack.terminate("postgres");
    stack.ends_well("postgres").await;
}

#[tokio::test]
#[ignore = "needs docker-compose"]
async fn with_a_domain_only_the_proxy_is_public_and_each_role_has_only_its_secrets() {
    let services = services(&[
        ("DOMAIN", "reviews.example.com"),
        ("SMTP_URL", "SECRET-smtp"),
        ("STRIPE_SECRET_KEY", "SECRET-stripe"),
        ("STRIPE_WEBHOOK_SECRET", "SECRET-hook"),
    ])
    .await;
    let ports =
        services.iter().flat_map(|(name, it)| it.ports.iter().map(move |port| (name, port)));
    let public = ports.filter(|(_, port)| port.host_ip.as_deref() != Some("127.0.0.1"));
    let public = public.map(|(name, port)| format!("{name}:{}", port.published.as_ref().unwrap()));
    assert_eq!(Vec::from_iter(public), ["caddy:80", "caddy:443"]);
    assert_eq!(services["caddy"].environment["ORIGIN"], "https://reviews.example.com");

    let secrets = |name: &str| {
        let (given, mounts) = (services[name].environment.values(), &services[name].volumes);
        let volumes = mounts.iter().filter_map(|it| it.source.as_deref());
        let volumes = volumes.filter(|source| !source.starts_with('/'));
        Vec::from_iter(given.filter_map(|value| value.strip_prefix("SECRET-")).chain(volumes))
    };
    assert_eq!(secrets("ingest"), ["hook", "ingest-secrets"]);
    assert_eq!(secrets("web"), ["stripe", "master-key", "web-secrets"]);
    assert_eq!(secrets("worker"), ["smtp", "stripe", "master-key", "worker-secrets"]);
    let keeps_mirrors = services["worker"].volumes.iter().any(|it| it.source.is_none());
    assert!(!keeps_mirrors, "an unnamed volume outlasts its worker, with code in it");
}

#[tokio::test]
#[ignore = "needs docker-compose and curl"]
async fn with_a_domain_sign_ups_open_only_once_there_is_an_smtp_server() {
    for (smtp_url, is_open) in [("", false), ("smtp://mailpit:1025", true)] {
        let settings = [("DOMAIN", "reviews.example.com"), ("SMTP_URL", smtp_url)];
        let (mut stack, _) = Stack::new(&settings).await;
        start_database_and_roles(&mut stack).await;
        let page = get(&format!("http://{}", stack.address("web:8080")), paths::SIGN_UP).await;
        assert_eq!(page.contains("by invitation"), !is_open, "{page}");
        for service in ["web", "ingest", "worker", "postgres"] {
            stack.terminate(service);
            stack.ends_well(service).await;
        }
    }
}

async fn compose_up(github: &FakeGithub) -> (Stack, String) {
    let folder = tempfile::tempdir().unwrap();
    let (file, api_url, web_url) =
        (folder.path().join("p.toml"), github.api_url(), github.web_url());
    let config = format!(
        "[github]\napi_url = '{api_url}'\nweb_url = '{web_url}'\n\
         [workspace]\nallowed_provider_hosts = ['127.0.0.1']\n"
    );
    fs::write(&file, config).unwrap();
    let traces = ("OTEL_EXPORTER_OTLP_ENDPOINT", "http://collector:4318");
    let (mut stack, origin) = Stack::new(&[("CONFIG_FILE", file.to_str().unwrap()), traces]).await;
    stack.start_mailpit().await;
    stack.start_collector().await;
    start_database_and_roles(&mut stack).await;
    stack.start_caddy(&origin).await;
    (stack, origin)
}

async fn start_database_and_roles(stack: &mut Stack) {
    assert_eq!(stack.run("provision", &[]).await.err, "");
    stack.start_postgres().await;
    assert_eq!(stack.run("migrate", &[]).await.err, "");
    stack.start_roles().await;
}

async fn set_up(
    stack: &Stack,
    origin: &str,
    github: &FakeGithub,
    model: &ScriptedModel,
) -> FakeRepo {
    let link = stack.run("admin", &["operator-link"]).await;
    assert!(link.out.starts_with(origin), "{link:#?}");
    let mut browser = become_operator(link.out.trim(), "opal").await;
    browser.enter_app(github).await;
    github.add_person("opal", "opal@example.com");
    github.set_role("acme", "opal", "admin");
    let repo = github.create_repo_without_app("acme/shop", [("a.rs", "old();\n")]);
    browser.post(paths::NEW_ORGANIZATION, &[("name", "Acme"), ("slug", "")]).await;
    browser.connect("acme", "opal").await;
    let url = model.url();
    let key = [("API key", KEY), ("Base URL", url.as_str()), ("Model", ScriptedModel::ID)];
    browser.add_key("acme", llm::Kind::OpenaiCompatible, &key).await.shows("The key works");

    Browser::at(origin.parse().unwrap())
        .post(paths::SIGN_UP, &[("email", "new@example.com")])
        .await;
    let mailpit = format!("http://{}", stack.address("mailpit:8025"));
    let has_mail = async || get(&mailpit, "/api/v1/messages").await.contains("new@example.com");
    stack.until("worker", has_mail).await;
    repo
}

async fn get(origin: &str, path: &str) -> String {
    Browser::at(origin.parse().unwrap()).open(path).await.body.clone()
}

/// They are private and well formed, and no alert waits on a series that does not exist.
async fn check_metrics(stack: &Stack, origin: &str) {
    assert_eq!(Browser::at(origin.parse().unwrap()).open("/metrics").await.status, 404);
    let mut all = String::new();
    for role in ["web:8080", "ingest:8080", "worker:8080"] {
        let text = get(&format!("http://{}", stack.address(role)), "/metrics").await;
        let file = stack.path("prometheus", "scraped");
        fs::write(&file, &text).unwrap();
        let mut lint = Command::new("promtool");
        let ran = run(lint.args(["check", "metrics"]).stdin(fs::File::open(file).unwrap())).await;
        assert_eq!(ran.code, 0, "{ran:#?}");
        all += &text;
    }
    for file in ["alerts.yml", "kubernetes/worker.yaml"] {
        let text = fs::read_to_string(format!("{REPOSITORY}/deploy/{file}")).unwrap();
        for (at, _) in text.match_indices("{job=") {
            let name = text[..at].rsplit([' ', '(']).next().unwrap();
            assert!(name == "up" || all.contains(&format!("# TYPE {name} ")), "{name} in {file}");
        }
    }
    for series in [
        r#"http_requests_total{route="/webhooks/github",status="202"} 1"#,
        r#"model_calls_total{provider="openai-compatible",result="ok"}"#,
        r#"model_tokens_total{kind="output",provider="openai-compatible"}"#,
        "} 4321\n",
        r#"review_stage_seconds_count{stage="find"} 1"#,
    ] {
        assert!(all.contains(series), "{series} is not in {all}");
    }
}

fn check_trace(received: &str, trace: &str, model_calls: usize) {
    for private in [CODE, KEY, "a.rs", "It launches", "token=", "SpanEvent"] {
        assert!(!received.contains(private), "{private} is in {received}");
    }
    let spans: Vec<HashMap<_, _>> = (received.split("\nSpan #").skip(1))
        .map(|span| span.lines().filter_map(|line| line.split_once(':')))
        .map(|fields| fields.map(|(key, value)| (key.trim_matches([' ', '-', '>']), value.trim())))
        .map(|fields| fields.collect::<HashMap<_, _>>())
        .filter(|span| span["Trace ID"] == trace)
        .collect();
    let named = |name: &str| Vec::from_iter(spans.iter().filter(|span| span["Name"] == name));
    let (webhook, turn) = (named("POST /webhooks/github")[0], named("tend pull request")[0]);
    assert_eq!((webhook["Parent ID"], turn["Parent ID"]), ("", webhook["ID"]));

    let chats = named(&format!("chat {}", ScriptedModel::ID));
    assert_eq!(chats.len(), model_calls);
    assert_eq!(chats[0]["gen_ai.operation.name"], "Str(chat)");
    assert!(chats[0]["gen_ai.usage.output_tokens"].starts_with("Int("));
    let posted = named("POST /api/v3/repos/*/*/pulls/*/reviews");
    for child in [&chats, &posted, &named("git fetch")] {
        assert_eq!(child.first().map(|span| span["Parent ID"]), Some(turn["ID"]), "{spans:#?}");
    }
}
