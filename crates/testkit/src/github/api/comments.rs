//! Comments and reactions. Each kind of comment is found only under its own routes.

use chrono::{DateTime, Utc};
use domain::CommentId;
use serde::Deserialize;
use serde_json::json;

use super::call::{Answer, Call, Refusal, Reply, body_problem, id};
use crate::github::FakeGithub;
use crate::github::state::{PostedComment, Repo};

const REACTIONS: [&str; 8] = ["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"];

/// `path` is what follows `issues/comments` or `pulls/comments`.
pub fn route(repo: &mut Repo, call: &Call, in_thread: bool, path: &[&str]) -> Answer {
    let [comment, rest @ ..] = path else { return Ok(list(repo, call, in_thread, None)) };
    let comment = find(repo, id(comment)?, in_thread)?;
    match (call.method(), rest) {
        ("GET", []) => {
            let comment = comment.clone();
            Ok(Reply::ok(repo.comment_json(&comment)))
        }
        ("PATCH", []) => {
            let before = std::mem::replace(&mut comment.body, text(call)?);
            comment.updated_at = call.site.now();
            let comment = comment.clone();
            let changes = json!({ "body": { "from": before } });
            repo.announce_comment(&comment, json!({ "action": "edited", "changes": changes }));
            Ok(Reply::ok(repo.comment_json(&comment)))
        }
        ("POST", ["reactions"]) => {
            let content = reaction(call)?;
            if comment.reactions.contains(&content) {
                return Ok(Reply::ok(repo.reaction_json(&content)));
            }
            comment.reactions.push(content.clone());
            Ok(Reply::created(repo.reaction_json(&content)))
        }
        _ => Err(Refusal::not_modelled()),
    }
}

/// `since` goes by the last edit, not by creation.
pub fn list(repo: &Repo, call: &Call, in_thread: bool, number: Option<u64>) -> Reply {
    let since: Option<DateTime<Utc>> = call.query("since");
    let wanted = repo.comments.iter().filter(|comment| {
        comment.place.is_some() == in_thread
            && number.is_none_or(|number| comment.number == number)
            && since.is_none_or(|since| comment.updated_at >= since)
    });
    call.page(wanted, |comment| repo.comment_json(comment))
}

pub fn create(repo: &mut Repo, call: &Call, number: u64) -> Answer {
    let comment = repo.add_comment(number, FakeGithub::BOT, &text(call)?, None);
    Ok(Reply::created(repo.comment_json(&comment)))
}

pub fn text(call: &Call) -> Result<String, Refusal> {
    #[derive(Deserialize)]
    struct Text {
        body: String,
    }
    let Text { body } = call.json()?;
    body_problem(&body).map_or(Ok(body), |problem| Err(Refusal::invalid("body", problem)))
}

fn find(repo: &mut Repo, id: CommentId, in_thread: bool) -> Result<&mut PostedComment, Refusal> {
    let comment = repo.comment_mut(id).filter(|comment| comment.place.is_some() == in_thread);
    comment.ok_or_else(Refusal::not_found)
}

fn reaction(call: &Call) -> Result<String, Refusal> {
    #[derive(Deserialize)]
    struct Reaction {
        content: String,
    }
    let Reaction { content } = call.json()?;
    let known = REACTIONS.contains(&content.as_str());
    known.then_some(content).ok_or_else(|| Refusal::invalid("content", "is not a reaction"))
}
