//! The judge is shown each flaw, made by a client that behaves badly.

use domain::verdict::Conclusion;
use github::Check;
use testkit::FakeGithub;

use super::judge::{Flaw, judge};
use super::people::Story;

fn check(conclusion: Option<Conclusion>) -> Check {
    Check { conclusion, title: "Title".into(), summary: "Summary".into(), details_url: None }
}

#[tokio::test]
async fn the_judge_passes_a_right_result_and_finds_each_kind_of_flaw() {
    let github = FakeGithub::start().await;
    let repo = github.create_repo("acme/shop", [("a", "")]);
    let (client, passed) = (repo.client(), check(Some(Conclusion::Success)));
    let mut story = Story::of(repo.open_pull([("a", "1")]), Vec::new());
    let flaws = |story: &Story| {
        Vec::from_iter(judge(&github, std::slice::from_ref(story)).into_iter().map(|it| it.0))
    };
    assert_eq!(flaws(&story), [Flaw::Lost]);

    let head = story.pull.head();
    let run = client.create_check(&head, "first", &check(None)).await.unwrap();
    assert_eq!(flaws(&story), [Flaw::Open, Flaw::Lost]);

    client.pull(1).await.unwrap();
    client.update_check(run, &passed).await.unwrap();
    let notice = format!("<!-- plumbline:progress --> {}", head.short());
    let summary = client.create_comment(1, &notice).await.unwrap();
    assert_eq!(flaws(&story), [Flaw::Open]);
    client.update_comment(summary, head.short()).await.unwrap();
    assert_eq!(flaws(&story), []);

    story.asked_at = Some(story.log(&github).len());
    assert_eq!(flaws(&story), [Flaw::Lost]);
    (story.asked_at, story.bugs) = (None, vec!["a".into()]);
    assert_eq!(flaws(&story), [Flaw::Lost, Flaw::Wrong]);

    story.is_open = false;
    client.create_comment(1, head.short()).await.unwrap();
    client.create_check(&head, "first", &passed).await.unwrap();
    assert_eq!(flaws(&story), [Flaw::Twice; 2]);

    let unseen = client.create_check(&head, "second", &check(None)).await.unwrap();
    client.update_check(unseen, &passed).await.unwrap();
    story.heads.push(story.pull.push([("a", "2")]));
    client.pull(1).await.unwrap();
    client.update_check(run, &passed).await.unwrap();
    assert_eq!(flaws(&story)[2..], [Flaw::Stale; 2]);
}
