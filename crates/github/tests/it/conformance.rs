//! The client and the stand-in could share a misunderstanding. These tests hold both to what
//! GitHub publishes.

use std::collections::BTreeSet;

use chrono::{TimeDelta, Utc};
use domain::Side;
use domain::stance::ReviewEvent;
use domain::verdict::Conclusion::*;
use github::webhook::{Activity, Event};
use github::{Check, CommentRef, NewBranch, NewComment, NewFile, NewReview};
use serde_json::json;
use testkit::{Exchange, FakeGithub};

use crate::description::{Description, graphql_problems, read_package};
use crate::{Scene, check, on_lines, people};

/// Makes every call that the client has, and every event that the stand-in has.
async fn tour() -> github::Result<Scene> {
    let scene = Scene::start().await;
    act_as_people(&scene);
    read(&scene).await?;
    write(&scene).await?;
    converse(&scene).await?;
    read(&scene).await?;
    scene.pull.rerun_check("ada");
    scene.pull.rerun_suite("ada");
    give_a_verdict(&scene).await?;
    scene.repo.rename("store");
    write(&scene).await?;
    meet_a_person(&scene.github).await?;
    change_hands(&scene);
    lose_access(&scene).await;
    Ok(scene)
}

fn act_as_people(Scene { repo, .. }: &Scene) {
    let options = repo.new_pull().author("renovate[bot]").body("Why").label("deps");
    let pull = options.base("release/1").fork().draft().open([("b", "")]);
    pull.mark_ready();
    pull.push([("b", "1")]);
    pull.edit_title("Another");
    pull.change_base("main");
    pull.label("wip");
    pull.unlabel("wip");
    pull.mark_draft();
    pull.close();
    pull.reopen();
    pull.delete_comment(pull.comment("ada", "/review"));
    pull.reply(pull.comment_on_line("ada", "b", 1, "Why?"), "grace", "Because.");
    repo.comment_on_an_issue("ada", "Hello");
}

async fn read(Scene { github, repo, pull, client }: &Scene) -> github::Result<()> {
    let app = github.app();
    app.installations().await?;
    app.installation_for("acme", "shop").await?;
    app.repositories(repo.installation_id()).await?;
    client.pull(2).await?;
    client.open_pulls().await?;
    client.compare("release/1", &pull.head()).await?;
    client.permission("ada").await?;
    client.permission("stranger").await?;
    client.checks(&pull.head()).await?;
    client.background(1, &pull.head()).await?;
    client.own_reviews(1).await?;
    client.own_comments(1).await?;
    client.comments_since(Utc::now() - TimeDelta::hours(1)).await.map(drop)
}

async fn write(scene: &Scene) -> github::Result<()> {
    let Scene { pull, client, .. } = scene;
    let run = client.create_check(&pull.head(), "attempt", &check(None)).await?;
    client.update_check(run, &check(None)).await?;
    for conclusion in [Success, Neutral, Cancelled, ActionRequired, Failure] {
        let details_url = Some("https://plumbline.example/reviews/1".to_owned());
        let done = Check { details_url, ..check(Some(conclusion)) };
        client.update_check(run, &done).await?;
        client.create_check(&pull.head(), "attempt", &done).await?;
    }
    pull.leave_pending_review("Left over");
    let removed = NewComment { side: Side::Old, ..on_lines(4, 5) };
    client.create_review(1, &scene.review([on_lines(5, 5), removed])).await?;
    let root = pull.threads()[0].first.id;
    client.review_comment(root).await?;
    pull.leave_pending_review("Left over");
    client.reply(1, root, "A reply").await?;
    client.react(CommentRef::Thread(root)).await?;
    let summary = client.create_comment(1, "A summary").await?;
    client.update_comment(summary, "Edited").await?;
    client.react(CommentRef::Conversation(summary)).await
}

async fn give_a_verdict(scene: &Scene) -> github::Result<()> {
    let Scene { repo, pull, client, .. } = scene;
    for event in [ReviewEvent::RequestChanges, ReviewEvent::Approve] {
        let review = client.create_review(1, &NewReview { event, ..scene.review([]) }).await?;
        client.dismiss_review(1, review, "It no longer holds.").await?;
    }
    client.add_label(1, "tier: S").await?;
    client.remove_label(1, "tier: S").await?;
    client.comment_text(pull.bot_comments()[0].id).await?;
    repo.installation().grant_write("contents");
    let thread = client.own_threads(1).await?.remove(0);
    client.with_write_access().resolve_thread(&thread.id).await?;
    pull.unresolve(thread.first.id, "ada");
    let queued = repo.open_pull([("c", "")]);
    queued.enqueue();
    queued.merge();
    Ok(())
}

async fn converse(Scene { repo, pull, client, .. }: &Scene) -> github::Result<()> {
    client.said(1, false).await?;
    client.set_description(1, "Why").await?;
    repo.installation().grant_write("issues");
    let (issues, number) = (client.for_issues(), repo.comment_on_an_issue("ada", "Hello"));
    issues.issue(number).await?;
    issues.tip().await?;
    repo.installation().grant_write("contents");
    let file = NewFile { path: "a.txt".into(), text: "Mended".into(), executable: true };
    let (prefix, message) = ("plumbline/fix".to_owned(), "Mend it".to_owned());
    let (parent, parent_tree) = (pull.head(), pull.head());
    client
        .create_branch(&NewBranch { prefix, parent, parent_tree, message, files: vec![file] })
        .await
        .map(drop)
}

async fn meet_a_person(github: &FakeGithub) -> github::Result<()> {
    let hook = Some("https://plumbline.example/webhooks/github".parse().expect("a URL"));
    let client = people::create_app(github, hook).await?;
    github.add_person("ada", "ada@example.com");
    github.set_role("acme", "ada", "admin");
    let person = people::sign_in(github, &client, "ada").await?;
    person.profile().await?;
    person.verified_email().await?;
    for installation in person.installations().await? {
        github.app().installation(installation.id).await?;
        person.owns(&installation).await?;
    }
    Ok(())
}

fn change_hands(Scene { github, .. }: &Scene) {
    let repo = github.create_repo("globex/site", [("a", "")]);
    github.rename_account("globex", "initech");
    repo.transfer("acme");
    repo.delete();
}

async fn lose_access(Scene { repo, client, .. }: &Scene) {
    repo.archive();
    assert!(client.create_comment(1, "Archived").await.is_err());
    repo.installation().suspend();
    assert!(repo.client().token().await.is_err());
    repo.installation().unsuspend();
    repo.remove();
    assert!(repo.client().token().await.is_err());
    repo.installation().uninstall();
    assert!(client.pull(1).await.is_err());
}

#[tokio::test]
#[ignore = "needs npm packages"]
async fn every_request_and_reply_fits_the_description_and_a_wrong_one_does_not() {
    let (scene, rest) = (tour().await.unwrap(), Description::of("openapi"));
    let mut exchanges = scene.github.requests("");
    // The web host has no published description.
    exchanges.retain(|one| !one.line.contains(" /login/") && !one.line.contains(" /settings/"));
    exchanges.retain(|one| !one.line.ends_with("/graphql"));
    let problems: BTreeSet<_> =
        exchanges.iter().flat_map(|one| rest.exchange_problems(one)).collect();
    assert!(problems.is_empty(), "{problems:#?}");
    let name = |one: &Exchange| rest.operation(&one.line)?["operationId"].as_str();
    assert_eq!(exchanges.iter().map(name).collect::<BTreeSet<_>>().len(), 43);

    let review = scene.github.requests("POST .*/reviews").into_iter().find(|one| one.status == 200);
    let refuses = |words: &str, spoil: fn(&mut Exchange)| {
        let mut exchange = review.clone().unwrap();
        spoil(&mut exchange);
        let problems = rest.exchange_problems(&exchange);
        assert!(problems.iter().any(|problem| problem.contains(words)), "{words}: {problems:?}");
    };
    refuses("no such operation", |one| one.line.push('s'));
    refuses("undeclared parameter", |one| one.query = "draft=1".into());
    refuses("request/event", |one| one.request["event"] = json!("comment"));
    refuses("undeclared field", |one| one.request["comments"][0]["startLine"] = json!(1));
    refuses("undeclared status", |one| one.status = 201);
    refuses("reply/id", |one| one.reply["id"] = json!(null));
    refuses("reply/user", |one| one.reply["user"] = json!({ "login": "ada" }));
}

#[tokio::test]
#[ignore = "needs npm packages"]
async fn every_webhook_fits_the_description_and_a_wrong_one_does_not() {
    let (scene, hooks) = (tour().await.unwrap(), Description::of("openapi-webhooks"));
    let webhooks = scene.github.take_webhooks();
    let problems: BTreeSet<_> =
        webhooks.iter().flat_map(|one| hooks.webhook_problems(one)).collect();
    assert!(problems.is_empty(), "{problems:#?}");
    assert_eq!(webhooks.iter().map(|one| one.name()).collect::<BTreeSet<_>>().len(), 31);

    for mut webhook in webhooks {
        webhook.payload["sender"]["id"] = json!("ada");
        assert!(!hooks.webhook_problems(&webhook).is_empty(), "{}", webhook.name());
    }
}

#[tokio::test]
#[ignore = "needs npm packages"]
async fn every_graphql_query_fits_the_schema_and_a_wrong_one_does_not() {
    let sent = tour().await.unwrap().github.requests("/graphql");
    let queries: BTreeSet<_> =
        sent.iter().map(|one| one.request["query"].as_str().unwrap()).collect();
    assert_eq!(queries.len(), 3);
    for query in queries {
        assert_eq!(graphql_problems(query), "");
        let (start, end) = query.rsplit_once(" }").unwrap();
        assert!(graphql_problems(&format!("{start} ident }}{end}")).contains("ident"), "{query}");
    }
}

#[test]
#[ignore = "needs npm packages"]
fn every_published_example_of_a_webhook_is_read() {
    let mut understood = BTreeSet::new();
    for event in read_package("webhooks-examples/api.github.com/index.json").as_array().unwrap() {
        let name = event["name"].as_str().unwrap();
        for example in event["examples"].as_array().unwrap() {
            let parsed = Event::parse(name, "application/json", example.to_string().as_bytes());
            let parsed =
                parsed.unwrap_or_else(|error| panic!("{name} {}: {error}", example["action"]));
            if parsed.activity != Activity::Ignored {
                understood.insert(format!("{name}.{}", example["action"].as_str().unwrap()));
            }
        }
    }
    for name in ["pull_request.synchronize", "check_suite.rerequested", "repository.transferred"] {
        assert!(understood.contains(name), "{name} is not in {understood:?}");
    }
}

#[tokio::test]
#[ignore = "needs npm packages"]
async fn what_the_doctor_asks_of_the_webhook_fits_the_description() {
    let (github, rest) = (FakeGithub::start().await, Description::of("openapi"));
    github.note_delivery(0);
    assert!(github.app().hook_url().await.unwrap().is_some());
    assert!(!github.app().latest_deliveries().await.unwrap()[0].is_taken());
    for exchange in github.requests("") {
        assert_eq!(rest.exchange_problems(&exchange), [""; 0]);
    }
}
