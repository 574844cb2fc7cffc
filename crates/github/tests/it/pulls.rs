use github::{Comparison, Error, User};

use crate::Scene;

#[tokio::test]
async fn a_pull_request_is_read_as_it_stands() {
    let Scene { client, repo, .. } = Scene::start().await;
    let plain = client.pull(1).await.unwrap();
    assert_eq!((plain.open, plain.draft, plain.from_fork, &*plain.body), (true, false, false, ""));

    let options = repo.new_pull().title("Bump").body("Why").author("renovate[bot]").label("deps");
    let pull = options.base("next").draft().fork().open([("b", "")]);
    pull.close();
    let read = client.pull(2).await.unwrap();
    assert_eq!((&*read.title, &*read.body, &*read.base_ref), ("Bump", "Why", "next"));
    assert_eq!(read.author, User { login: "renovate[bot]".into(), is_bot: true });
    assert_eq!((read.open, read.draft, read.from_fork), (false, true, true));
    assert_eq!((read.labels, read.head), (vec!["deps".to_owned()], pull.head()));

    pull.delete_fork();
    assert!(client.pull(2).await.unwrap().from_fork);
    assert_eq!(client.open_pulls().await.unwrap(), [plain]);
    assert_eq!(client.pull(3).await, Err(Error::NotFound));
}

#[tokio::test]
async fn a_comparison_names_the_live_tip_of_a_branch_with_any_name() {
    let Scene { client, repo, pull, github } = Scene::start().await;
    let merge_base = repo.tip("main");
    for branch in ["main", "release/1.x", "fix#12", "größe/日本", "100%25+a&b"] {
        repo.set_branch(branch, &merge_base);
        let base = repo.commit(branch, [("b.txt", branch)]);
        let expected = Comparison { base, merge_base: merge_base.clone() };
        assert_eq!(client.compare(branch, &pull.head()).await, Ok(expected), "{branch}");
    }
    assert_eq!(client.compare("gone", &pull.head()).await, Err(Error::NotFound));
    assert_eq!(github.requests("/compare/")[0].query, "per_page=1&page=2");
}

#[tokio::test]
async fn polling_for_pull_requests_is_free_until_one_changes() {
    let scene = Scene::start().await;
    let first = scene.client.open_pulls().await.unwrap();
    assert_eq!(scene.client.open_pulls().await.unwrap(), first);
    let head = scene.pull.push([("b.txt", "new")]);
    assert_eq!(scene.client.open_pulls().await.unwrap()[0].head, head);
    assert_eq!(scene.statuses("/pulls$"), [200, 304, 200]);
}

#[tokio::test]
async fn a_poll_sees_a_list_grow_past_a_full_page_that_did_not_change() {
    let Scene { client, repo, pull, github } = Scene::start().await;
    pull.close();
    for _ in 0..100 {
        repo.new_pull().open_at(&pull.head());
    }
    assert_eq!(client.open_pulls().await.unwrap().len(), 100);
    pull.reopen();
    assert_eq!(client.open_pulls().await.unwrap().len(), 101);
    assert_eq!(client.open_pulls().await.unwrap().len(), 101);
    assert!(github.requests("/pulls$")[3..].iter().map(|one| one.status).eq([304, 304]));
}
