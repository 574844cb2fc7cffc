use domain::Side;
use github::{Error, NewComment, NewReview};
use testkit::Edit;

use crate::{Scene, assert_says, check, on_lines};

#[tokio::test]
async fn a_review_is_submitted_in_one_call_and_a_single_line_has_no_start() {
    let scene = Scene::start().await;
    let removed = NewComment { side: Side::Old, ..on_lines(29, 30) };
    let review = scene.review([on_lines(5, 5), on_lines(2, 8), removed]);
    scene.client.create_review(1, &review).await.unwrap();

    let places: Vec<_> = scene.pull.threads().into_iter().map(|thread| thread.place).collect();
    let places: Vec<_> = places.iter().map(|at| (&*at.side, at.start_line, at.line)).collect();
    assert_eq!(places, [("RIGHT", None, 5), ("RIGHT", Some(2), 8), ("LEFT", Some(29), 30)]);
    assert_eq!(scene.pull.reviews()[0].state, "COMMENTED");
    assert_eq!(scene.count("/reviews"), 1);
}

#[tokio::test]
async fn one_comment_outside_the_diff_refuses_the_whole_review_and_says_why() {
    let scene = Scene::start().await;
    for (bad, words) in [
        (on_lines(9, 9), "Line could not be resolved"),
        (on_lines(5, 30), "same hunk"),
        (on_lines(0, 0), "greater than zero"),
        (NewComment { path: "b.txt".into(), ..on_lines(5, 5) }, "Path could not be resolved"),
    ] {
        let outcome = scene.client.create_review(1, &scene.review([on_lines(5, 5), bad])).await;
        assert!(matches!(assert_says(outcome, words), Error::Unprocessable(_)));
    }
    assert!(scene.pull.reviews().is_empty() && scene.pull.threads().is_empty());
}

#[tokio::test]
async fn a_review_of_an_older_commit_is_accepted_until_that_is_pushed_away() {
    let scene = Scene::start().await;
    let stale = scene.review([on_lines(5, 5)]);
    scene.pull.push([Edit::delete("a.txt")]);
    scene.client.create_review(1, &stale).await.unwrap();

    scene.pull.force_push(&scene.repo.commit_on(&scene.repo.tip("main"), [("b.txt", "new")]));
    assert_says(scene.client.create_review(1, &stale).await, "not part of the pull request");
}

#[tokio::test]
async fn a_leftover_pending_review_is_removed_and_never_counts_as_posted() {
    let scene = Scene::start().await;
    scene.pull.leave_pending_review("A review");
    assert_eq!(scene.client.own_reviews(1).await, Ok(vec![]));
    scene.client.create_review(1, &scene.review([on_lines(5, 5)])).await.unwrap();

    scene.pull.leave_pending_review("Another");
    scene.client.reply(1, scene.pull.threads()[0].first.id, "A reply").await.unwrap();

    let states: Vec<_> = scene.pull.reviews().into_iter().map(|review| review.state).collect();
    assert_eq!(states, ["COMMENTED"]);
    assert_eq!(scene.pull.threads()[0].replies[0].body, "A reply");
}

#[tokio::test]
async fn every_long_text_is_cut_between_characters_with_a_notice() {
    let scene = Scene::start().await;
    let (client, pull) = (&scene.client, &scene.pull);
    // One of the four paddings puts each byte of an emoji at the cut.
    for padding in 0..4 {
        let long = "x".repeat(padding) + &"🎉".repeat(70_000);
        let comment = NewComment { body: long.clone(), ..on_lines(5, 5) };
        let review = NewReview { body: long.clone(), ..scene.review([comment]) };
        client.create_review(1, &review).await.unwrap();
        client.reply(1, pull.threads()[padding].first.id, &long).await.unwrap();
        let id = client.create_comment(1, &long).await.unwrap();
        client.update_comment(id, &long).await.unwrap();
        let check = github::Check { summary: long, ..check(None) };
        client.create_check(&pull.head(), "attempt", &check).await.unwrap();

        let thread = &pull.threads()[padding];
        let (review, comment) = (&pull.reviews()[padding], &pull.comments()[padding]);
        let summary = &pull.checks()[padding].summary;
        for text in
            [&review.body, &thread.first.body, &thread.replies[0].body, &comment.body, summary]
        {
            assert!((65_532..=65_535).contains(&text.len()), "{} bytes", text.len());
            assert!(text.ends_with("🎉\n\n… (cut here: GitHub allows no more)"));
        }
    }
    let longest = "x".repeat(65_535);
    client.create_comment(1, &longest).await.unwrap();
    assert!(pull.comments()[4].body == longest);
}
