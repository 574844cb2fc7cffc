//! What has been said around a comment, whether we may reply to it, and the reply itself.
//!
//! Each reply begins with a marker that names the comment it answers. So GitHub's own list says
//! what has been answered and how much we have said, with or without a database.
//!
//! Invariant: a comment gets at most one reply, and an exchange with a bot comes to an end.

use chrono::TimeDelta;
use domain::{CommentId, CommentRef, FindingId, Given, Origin, Usage};
use engine::talk::Turn;
use github::{Error, Said};

use crate::Pull;
use crate::text::{marker, untrusted};

const REPLIES_AN_HOUR: usize = 30;
/// With no word from a person in between.
const REPLIES_TO_BOTS: usize = 5;
const REPLY: &str = "<!-- plumbline:reply";
const TRIES: u32 = 3;

pub struct Discussion<'a> {
    given: &'a Given,
    /// Oldest first.
    said: Vec<Said>,
}

impl<'a> Discussion<'a> {
    pub async fn around(pull: &Pull, given: &'a Given) -> Result<Self, Error> {
        Ok(Self { given, said: pull.repo.said(pull.number, given.origin.on_issue).await? })
    }

    pub fn has_room(&self) -> bool {
        let since_a_person = self.said.iter().rev().take_while(|one| one.author.is_bot);
        let is_looping = self.given.by.is_bot
            && since_a_person.filter(|one| is_reply(one)).count() >= REPLIES_TO_BOTS;
        !is_answered(&self.said, self.given.origin)
            && !is_looping
            && self.recent() < REPLIES_AN_HOUR
    }

    /// The comment to post, if there is room for one.
    pub fn reply(&self, text: &str, usage: Option<&Usage>) -> Option<String> {
        let Given { by, origin, .. } = self.given;
        // A thread tells its people by itself, and a mention might set a bot off.
        let to = thread(*origin).is_none() && !by.is_bot;
        let is_last = self.recent() + 1 == REPLIES_AN_HOUR;
        let notes = [
            to.then(|| format!("In reply to @{}", by.login)),
            usage.map(|usage| untrusted::line(&usage.to_string())),
            is_last.then(|| {
                format!("That makes {REPLIES_AN_HOUR} replies in an hour, which is my limit here.")
            }),
        ];
        let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        let footer = if notes.is_empty() { notes } else { format!("\n\n<sub>{notes}</sub>") };
        self.has_room().then(|| format!("{}\n{text}{footer}", reply_marker(*origin)))
    }

    /// What came before the comment in the same place, less our summary and findings. Nothing that
    /// is said later changes it, so a second try finds its model calls saved.
    pub fn earlier(&self) -> Vec<Turn<'_>> {
        let origin = self.given.origin;
        let here = self.said.iter().filter(|one| one.thread() == thread(origin));
        let before = here.filter(|one| one.id < origin.comment.id());
        before
            .filter_map(|one| match one.ours {
                false if one.is_another_jobs() => None,
                false => Some(Turn { author: Some(&one.author.login), text: &one.body }),
                true if is_reply(one) => {
                    Some(Turn { author: None, text: one.body.split_once('\n')?.1 })
                }
                true => None,
            })
            .collect()
    }

    /// The file and line of the comment's thread.
    pub fn place(&self) -> Option<(&str, Option<u32>)> {
        let first = self.first()?;
        Some((first.path.as_deref()?, first.line))
    }

    /// The finding whose thread it is in. Only our own comments can name one.
    pub fn finding(&self) -> Option<FindingId> {
        marker::findings_in(&self.first().filter(|first| first.ours)?.body).next()
    }

    fn first(&self) -> Option<&Said> {
        let first = CommentRef::Thread(thread(self.given.origin)?);
        self.said.iter().find(|one| one.comment() == first)
    }

    fn recent(&self) -> usize {
        let since = self.given.origin.created_at - TimeDelta::hours(1);
        self.said.iter().filter(|one| is_reply(one) && one.created_at > since).count()
    }
}

impl Pull {
    /// Posts a [`super::Response`]'s reply where the comment is. `in_doubt` says that it may have
    /// been posted already. Fails only when GitHub may do better later.
    pub async fn say(&self, origin: Origin, reply: &str, in_doubt: bool) -> Result<(), Error> {
        let mut tries = 1;
        loop {
            match self.say_once(origin, reply, in_doubt || tries > 1).await {
                Err(Error::Unavailable(_)) if tries < TRIES => self.repo.back_off(tries).await,
                // Such as a thread that was deleted, or a conversation that was locked.
                Err(error) if !error.is_transient() => {
                    tracing::warn!(%error, "could not reply to a comment");
                    return Ok(());
                }
                said => return said,
            }
            tries += 1;
        }
    }

    async fn say_once(&self, origin: Origin, reply: &str, in_doubt: bool) -> Result<(), Error> {
        if in_doubt && is_answered(&self.repo.said(self.number, origin.on_issue).await?, origin) {
            return Ok(());
        }
        match thread(origin) {
            Some(first) => self.repo.reply(self.number, first, reply).await,
            None => self.repo.create_comment(self.number, reply).await.map(drop),
        }
    }
}

/// The first comment of its thread, which may be itself.
fn thread(origin: Origin) -> Option<CommentId> {
    match origin.comment {
        CommentRef::Thread(id) => Some(origin.reply_to.unwrap_or(id)),
        CommentRef::Conversation(_) => None,
    }
}

fn reply_marker(origin: Origin) -> String {
    match origin.comment {
        CommentRef::Conversation(id) => format!("{REPLY} {id} -->"),
        CommentRef::Thread(id) => format!("{REPLY} r{id} -->"),
    }
}

fn is_reply(said: &Said) -> bool {
    said.ours && said.body.starts_with(REPLY)
}

fn is_answered(said: &[Said], origin: Origin) -> bool {
    let marker = reply_marker(origin);
    said.iter().any(|one| one.ours && one.body.starts_with(&marker))
}
