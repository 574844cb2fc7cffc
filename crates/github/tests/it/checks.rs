use domain::verdict::Conclusion;
use github::{Check, CheckRun};

use crate::{Scene, assert_says, check};

#[tokio::test]
async fn a_check_starts_in_progress_and_is_completed_in_place() {
    let Scene { client, pull, .. } = Scene::start().await;
    let id = client.create_check(&pull.head(), "attempt", &check(None)).await.unwrap();
    let run = CheckRun { id, external_id: "attempt".into(), completed: false };
    assert_eq!(client.checks(&pull.head()).await.unwrap(), std::slice::from_ref(&run));
    assert_eq!(pull.check().unwrap().status, "in_progress");

    let details_url = Some("https://plumbline.example/reviews/1".to_owned());
    let done = Check { details_url, ..check(Some(Conclusion::ActionRequired)) };
    client.update_check(id, &done).await.unwrap();

    assert_eq!(client.checks(&pull.head()).await.unwrap(), [CheckRun { completed: true, ..run }]);
    let seen = pull.check().unwrap();
    assert_eq!((&*seen.name, seen.conclusion.as_deref()), ("Plumbline", Some("action_required")));
    assert_eq!(seen.details_url, done.details_url);
}

#[tokio::test]
async fn every_run_on_a_commit_is_listed_and_the_last_one_decides() {
    let Scene { client, pull, repo, .. } = Scene::start().await;
    let mut created = Vec::new();
    for _ in 0..101 {
        created.push(client.create_check(&pull.head(), "same", &check(None)).await.unwrap());
    }
    client.create_check(&repo.tip("main"), "elsewhere", &check(None)).await.unwrap();

    let listed = client.checks(&pull.head()).await.unwrap();
    assert_eq!(listed.iter().map(|run| run.id).collect::<Vec<_>>(), created);
    assert_eq!(pull.check().unwrap().id, created[100]);
}

#[tokio::test]
async fn a_check_needs_a_commit_that_exists() {
    let scene = Scene::start().await;
    let unknown = "1".repeat(40).parse().unwrap();
    assert_says(
        scene.client.create_check(&unknown, "attempt", &check(None)).await,
        "No commit found",
    );
}
