//! Which comments are meant for us, and whose count.

use domain::{Asker, Command, FindingId, Given, Origin};
use github::{Comment, Error};

use super::words::Words;
use crate::Pull;
use crate::text::marker;

impl Pull {
    /// Answers to `phrase` in place of a mention of the App.
    pub fn called(self, phrase: &str) -> Self {
        Self { phrase: Some(phrase.trim().to_owned()), ..self }
    }

    /// A remark is, if it names us, or if it is in one of our threads and not to someone else.
    pub async fn is_addressed(&self, given: &Given) -> Result<bool, Error> {
        let Command::Remark { text } = &given.command else { return Ok(true) };
        let words = Words::of(text, &self.name().await?);
        if words.name_us || words.own.starts_with('@') || words.own.is_empty() {
            return Ok(words.name_us);
        }
        Ok(self.our_thread(given.origin).await?.is_some())
    }

    pub async fn can_write(&self, user: &Asker) -> Result<bool, Error> {
        self.repo.permission(&user.login).await
    }

    pub async fn acknowledge(&self, origin: Origin) {
        if let Err(error) = self.repo.react(origin.comment).await {
            tracing::warn!(%error, "could not acknowledge a command");
        }
    }

    pub(super) async fn name(&self) -> Result<String, Error> {
        match &self.phrase {
            Some(phrase) => Ok(phrase.clone()),
            None => self.repo.mention().await,
        }
    }

    /// Our name and one word, such as "pause", is that command. Our name alone asks for help.
    pub(super) async fn bare_command(&self, given: &Given) -> Result<Option<Given>, Error> {
        let Command::Remark { text } = &given.command else { return Ok(None) };
        let Words { own, name_us } = Words::of(text, &self.name().await?);
        let command = match own.trim_end_matches(['.', '!']).to_lowercase().as_str() {
            word if !name_us || word.contains(char::is_whitespace) => None,
            "" if !text.trim().contains('\n') => Some(Command::Help),
            "" => None,
            word => Command::of_words(word),
        };
        let command = command.filter(|command| command.is_talk() || !given.origin.on_issue);
        Ok(command.map(|command| Given { command, ..given.clone() }))
    }

    /// The finding whose thread a comment replies to.
    pub(super) async fn finding_of_thread(
        &self,
        origin: Origin,
    ) -> Result<Option<FindingId>, Error> {
        Ok(self.our_thread(origin).await?.and_then(|first| marker::findings_in(&first.body).next()))
    }

    /// The first comment of the thread that a comment replies to, if we wrote it.
    async fn our_thread(&self, origin: Origin) -> Result<Option<Comment>, Error> {
        let Some(first) = origin.reply_to else { return Ok(None) };
        match self.repo.review_comment(first).await {
            Ok(first) => Ok(Some(first).filter(|first| first.ours)),
            Err(Error::NotFound) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
