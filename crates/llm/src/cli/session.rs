//! A conversation with a CLI, which keeps nothing between runs.
//!
//! Feedback therefore starts a new run, whose prompt holds the earlier answer. And a run is saved
//! as a whole, under a key that cannot know what its model went on to read.
//!
//! Invariant: a saved answer is reused only while every tool result behind it is unchanged.

use std::sync::Arc;

use domain::Failure;
use serde::{Deserialize, Serialize};

use super::Job;
use super::mcp::Reading;
use crate::model::Model;
use crate::{Answer, CallKey, Conversation, Meter, Task};

pub(crate) struct Session {
    meter: Meter,
    model: Arc<Model>,
    /// Its prompt grows with each answer and the feedback on it.
    task: Task,
    answered: Option<Answer>,
    keys: Vec<CallKey>,
}

/// A finished run, as the journal keeps it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    pub(super) answer: Answer,
    pub models: Vec<String>,
    pub(super) readings: Vec<Reading>,
}

impl Session {
    pub fn new(meter: Meter, model: Arc<Model>, task: Task) -> Self {
        Self { meter, model, task, answered: None, keys: Vec::new() }
    }

    pub async fn run(&mut self) -> Result<Answer, Failure> {
        let (Self { meter, model, .. }, job) = (&*self, self.job());
        let key = job.key();
        let saved = match self.still_true(&key).await? {
            Some(saved) => saved,
            None => meter.run(model, &job, &key).await?,
        };
        meter.credit(model, &saved.models);
        self.keys.push(key);
        Ok(self.answered.insert(saved.answer).clone())
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub async fn was_begun(&self) -> Result<bool, Failure> {
        Ok(self.still_true(&self.job().key()).await?.is_some())
    }

    /// Starts the task over with the fallback model, if it answers this failure.
    pub fn hand_over(&self, failure: Failure) -> Result<Conversation, Failure> {
        if self.meter.fall_back(&self.model, &failure) {
            Ok(self.meter.converse(self.task.clone()))
        } else {
            Err(failure)
        }
    }

    pub fn push_feedback(&mut self, feedback: &str) {
        let earlier = match self.answered.take() {
            Some(Answer::Report(report)) => report.to_string(),
            Some(Answer::Text(text)) => text,
            None => String::new(),
        };
        self.task.prompt += &format!(
            "\n\nYou answered this before:\n\n{earlier}\n\n\
             Answer again, in full, heeding this:\n\n{feedback}"
        );
    }

    pub async fn forget(&mut self) {
        if let Err(failure) = self.meter.journal().forget(&std::mem::take(&mut self.keys)).await {
            tracing::warn!(%failure, "could not forget unusable CLI answers");
        }
    }

    fn job(&self) -> Job<'_> {
        let Self { model, task, .. } = self;
        let program = model.program.as_ref().expect("a session's model is behind a CLI");
        Job { program, effort: model.effort, task, tools: task.toolbox.tools() }
    }

    async fn still_true(&self, key: &CallKey) -> Result<Option<Saved>, Failure> {
        let saved = self.meter.journal().saved(key).await?;
        let Some(saved) = saved.and_then(|saved| Saved::deserialize(saved).ok()) else {
            return Ok(None);
        };
        for reading in &saved.readings {
            if !reading.holds(&*self.task.toolbox).await {
                return Ok(None);
            }
        }
        Ok(Some(saved))
    }
}
