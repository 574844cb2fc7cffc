use chrono::{DurationRound, TimeDelta, Utc};
use github::{Comment, CommentRef, Error};

use crate::{Scene, assert_says, on_lines};

#[tokio::test]
async fn our_summary_is_found_on_any_page_and_a_copy_by_someone_else_is_not() {
    let scene = Scene::start().await;
    for author in ["ada", "acme-review", "other[bot]"].into_iter().cycle().take(129) {
        scene.pull.comment(author, "<!-- summary -->");
    }
    let id = scene.client.create_comment(1, "<!-- summary -->").await.unwrap();

    let ours = Comment { id, body: "<!-- summary -->".into(), ours: true };
    assert_eq!(scene.client.own_comments(1).await.unwrap(), [ours]);
}

#[tokio::test]
async fn a_thread_says_whether_we_began_it() {
    let scene = Scene::start().await;
    let theirs = scene.pull.comment_on_line("ada", "a.txt", 5, "A question");
    scene.client.create_review(1, &scene.review([on_lines(5, 5)])).await.unwrap();
    let ours = scene.pull.threads()[1].first.id;

    assert!(!scene.client.review_comment(theirs).await.unwrap().ours);
    let expected = Comment { id: ours, body: "A finding".into(), ours: true };
    assert_eq!(scene.client.review_comment(ours).await, Ok(expected));
    assert_eq!(scene.client.own_reviews(1).await.unwrap().len(), 1);
}

#[tokio::test]
async fn either_kind_of_comment_gets_one_reaction() {
    let Scene { client, pull, .. } = Scene::start().await;
    let (said, asked) =
        (pull.comment("ada", "/review"), pull.comment_on_line("ada", "a.txt", 5, "?"));
    for _ in 0..2 {
        client.react(CommentRef::Conversation(said)).await.unwrap();
        client.react(CommentRef::Thread(asked)).await.unwrap();
    }
    assert_eq!([pull.reactions(said), pull.reactions(asked)], [["eyes"], ["eyes"]]);
}

#[tokio::test]
async fn a_deleted_comment_is_not_found_and_an_empty_one_is_refused() {
    let scene = Scene::start().await;
    let id = scene.client.create_comment(1, "A summary").await.unwrap();
    assert_says(scene.client.update_comment(id, "").await, "Body can't be blank");
    scene.pull.delete_comment(id);
    assert_eq!(scene.client.update_comment(id, "Again").await, Err(Error::NotFound));
}

#[tokio::test]
async fn a_poll_finds_new_comments_on_pull_requests_and_not_edits_or_issues() {
    let scene = Scene::start().await;
    scene.github.set_clock_skew(TimeDelta::seconds(-30));
    let old = scene.client.create_comment(1, "old").await.unwrap();
    let root = scene.pull.comment_on_line("ada", "a.txt", 5, "old too");
    scene.github.set_clock_skew(TimeDelta::zero());
    let since = scene.pull.comments()[0].created_at.max(scene.pull.threads()[0].first.created_at);

    scene.client.update_comment(old, "/review").await.unwrap();
    let said = scene.pull.comment("ada", "/review");
    let replied = scene.pull.reply(root, "grace", "/review dismiss");

    let found = scene.client.comments_since(since + TimeDelta::seconds(1)).await.unwrap();
    let found: Vec<_> = found.iter().map(|one| (one.number, one.comment, one.reply_to)).collect();
    let (said, replied) = (CommentRef::Conversation(said), CommentRef::Thread(replied));
    assert_eq!(found, [(1, said, None), (1, replied, Some(root))]);
}

#[tokio::test]
async fn polling_for_comments_is_free_while_the_time_moves_on() {
    let scene = Scene::start().await;
    let hour = Utc::now().duration_trunc(TimeDelta::hours(1)).unwrap() - TimeDelta::hours(1);
    scene.pull.comment("ada", "/review");
    for seconds in [0, 15, 30] {
        let found = scene.client.comments_since(hour + TimeDelta::seconds(seconds)).await.unwrap();
        assert_eq!(found.len(), 1);
    }
    assert_eq!(scene.statuses("/issues/comments"), [200, 304, 304]);
    assert_eq!(scene.statuses("/pulls/comments"), [200, 304, 304]);
}
