//! Reviews, and the rules for where their comments may stand.
//!
//! GitHub documents neither the rules nor the wordings: both follow reports of its behaviour.
//! One bad comment refuses the whole review, and any commit of the pull request is accepted.

use domain::{CommentId, Sha};
use serde::Deserialize;

use super::call::{Answer, Call, Refusal, Reply, body_problem, id};
use super::comments;
use crate::github::FakeGithub;
use crate::github::bare::{Hunk, hunks};
use crate::github::state::{Place, Repo};

const MAX_PATCH_LINES: usize = 20_000;

/// `path` is what follows `pulls/NUMBER`.
pub fn route(repo: &mut Repo, call: &Call, number: u64, path: &[&str]) -> Answer {
    match (call.method(), path) {
        ("GET", ["reviews"]) => {
            let reviews = repo.reviews.iter().filter(|review| review.number == number);
            Ok(call.page(reviews, |review| repo.review_json(review)))
        }
        ("POST", ["reviews"]) => create(repo, number, call.json()?),
        ("DELETE", ["reviews", review]) => delete(repo, number, id(review)?),
        ("PUT", ["reviews", review, "dismissals"]) => dismiss(repo, call, number, id(review)?),
        ("POST", ["comments", root, "replies"]) => reply(repo, call, number, id(root)?),
        _ => Err(Refusal::not_modelled()),
    }
}

#[derive(Deserialize)]
struct NewReview {
    commit_id: Option<Sha>,
    event: Option<Event>,
    #[serde(default)]
    body: String,
    #[serde(default)]
    comments: Vec<NewComment>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Event {
    Approve,
    RequestChanges,
    Comment,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewComment {
    path: String,
    body: String,
    line: u64,
    #[serde(default)]
    side: Side,
    start_line: Option<u64>,
    #[serde(default)]
    start_side: Side,
}

#[derive(Clone, Copy, Default, Deserialize, strum::Display)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
enum Side {
    Left,
    #[default]
    Right,
}

fn create(repo: &mut Repo, number: u64, new: NewReview) -> Answer {
    let commit = new.commit_id.as_ref().unwrap_or(&repo.pulls[&number].head).clone();
    check(repo, number, &commit, &new).map_err(Refusal::unprocessable)?;
    let state = match new.event {
        Some(Event::Approve) => "APPROVED",
        Some(Event::RequestChanges) => "CHANGES_REQUESTED",
        Some(Event::Comment) => "COMMENTED",
        None if new.comments.is_empty() => "PENDING",
        None => return Err(Refusal::not_modelled()),
    };
    let review = repo.add_review(number, FakeGithub::BOT, &commit, state, &new.body);
    for NewComment { path, body, line, side, start_line, .. } in new.comments {
        let (side, commit) = (side.to_string(), commit.clone());
        let place =
            Place { path, side, start_line, line, commit, review: review.id, reply_to: None };
        repo.add_comment(number, FakeGithub::BOT, &body, Some(place));
    }
    Ok(Reply::ok(repo.review_json(&review)))
}

fn check(repo: &Repo, number: u64, commit: &Sha, new: &NewReview) -> Result<(), &'static str> {
    let pull = &repo.pulls[&number];
    let base = &repo.branches[&pull.base_ref];
    check_none_pending(repo, number)?;
    let is_listed = || repo.git.divergence(base, &pull.head).1.contains(&commit.to_string());
    if *commit != pull.head && !is_listed() {
        return Err("The commitOID is not part of the pull request");
    }
    match new.event {
        Some(Event::Approve) if pull.author == FakeGithub::BOT => {
            return Err("Can not approve your own pull request");
        }
        Some(Event::RequestChanges) if pull.author == FakeGithub::BOT => {
            return Err("Can not request changes on your own pull request");
        }
        Some(Event::Approve) | None if new.body.is_empty() => {}
        _ => body_problem(&new.body).map_or(Ok(()), Err)?,
    }
    new.comments.iter().try_for_each(|comment| {
        body_problem(&comment.body).map_or(Ok(()), Err)?;
        let patch = repo.git.patch(base, commit, &comment.path);
        check_anchor(comment, &patch.ok_or("Path could not be resolved")?)
    })
}

fn check_anchor(comment: &NewComment, patch: &str) -> Result<(), &'static str> {
    if comment.line == 0 {
        return Err("line required and an integer greater than zero");
    }
    if patch.lines().count() > MAX_PATCH_LINES {
        return Err("path diff too large");
    }
    let shows = |hunk: &Hunk, side, line| match side {
        Side::Left => hunk.old.contains(&line),
        Side::Right => hunk.new.contains(&line),
    };
    let hunk = hunks(patch).into_iter().find(|hunk| shows(hunk, comment.side, comment.line));
    let hunk = hunk.ok_or("Line could not be resolved")?;
    match comment.start_line {
        Some(start) if start >= comment.line => Err("start line must precede the end line"),
        Some(start) if !shows(&hunk, comment.start_side, start) => {
            Err("start line must be part of the same hunk as the line")
        }
        _ => Ok(()),
    }
}

fn check_none_pending(repo: &Repo, number: u64) -> Result<(), &'static str> {
    if repo.reviews.iter().any(|review| review.number == number && review.state == "PENDING") {
        return Err("User can only have one pending review per pull request");
    }
    Ok(())
}

fn delete(repo: &mut Repo, number: u64, id: i64) -> Answer {
    let index = repo.reviews.iter().position(|review| (review.number, review.id) == (number, id));
    let index = index.ok_or_else(Refusal::not_found)?;
    if repo.reviews[index].state != "PENDING" {
        return Err(Refusal::unprocessable("Can not delete a non-pending pull request review"));
    }
    let review = repo.reviews.remove(index);
    Ok(Reply::ok(repo.review_json(&review)))
}

fn dismiss(repo: &mut Repo, call: &Call, number: u64, id: i64) -> Answer {
    #[derive(Deserialize)]
    struct Dismissal {
        message: String,
    }
    let Dismissal { message } = call.json()?;
    let review = repo.reviews.iter_mut().find(|review| (review.number, review.id) == (number, id));
    let review = review.ok_or_else(Refusal::not_found)?;
    if !["APPROVED", "CHANGES_REQUESTED"].contains(&&*review.state) {
        let state = review.state.to_lowercase();
        return Err(Refusal::unprocessable(&format!(
            "Can not dismiss a {state} pull request review"
        )));
    }
    (review.state, review.dismissal) = ("DISMISSED".to_owned(), Some(message));
    let review = review.clone();
    Ok(Reply::ok(repo.review_json(&review)))
}

fn reply(repo: &mut Repo, call: &Call, number: u64, root: CommentId) -> Answer {
    check_none_pending(repo, number).map_err(|problem| Refusal::invalid("user_id", problem))?;
    let reply = repo.add_reply(number, root, FakeGithub::BOT, &comments::text(call)?);
    Ok(Reply::created(repo.comment_json(&reply.ok_or_else(Refusal::not_found)?)))
}
