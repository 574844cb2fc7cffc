//! Writes a pull request's description.
//!
//! Ours carries a hash of its text, since a person who edits it leaves the hidden marker in place.
//!
//! Invariant: a description is replaced only if it is blank, or ours and untouched.

use github::Error;
use sha2::{Digest, Sha256};

use super::{Means, Response, Talk, Trouble};
use crate::Prepared;
use crate::text::untrusted;

const MARKER: &str = "<!-- plumbline:description";

/// The description, unless it is one that we wrote and nobody has edited.
pub fn human_part(body: &str) -> &str {
    match body.trim_start().split_once('\n') {
        Some((first, text)) if first.trim_end() == marker(text) => "",
        _ => body.trim(),
    }
}

impl Prepared<'_> {
    /// Whether [`Talk::fill_description`] is called for, once the change has been read.
    pub fn lacks_description(&self) -> bool {
        self.settings.describe && self.pull_request.body.trim().is_empty()
    }
}

impl Talk<'_> {
    /// Nobody asked, so nobody is told if it cannot be done.
    pub async fn fill_description(&self, means: Means<'_>) -> Result<(), Error> {
        if self.prepared().is_ok_and(Prepared::lacks_description) {
            match Box::pin(self.describe(means)).await {
                Err(Trouble::Passing(error)) => return Err(error),
                Err(Trouble::Lasting(failure)) => tracing::warn!(%failure, "could not describe"),
                Ok(_) => {}
            }
        }
        Ok(())
    }

    pub(super) async fn describe(&self, means: Means<'_>) -> Result<Response, Trouble> {
        let (target, meter) = (self.prepared()?.target(), self.meter(means)?);
        let text = engine::talk::describe(self.topic(&meter).await?).await?;
        let text = without_references(&untrusted::prose(&text));

        // Someone may have typed one while the model worked.
        let now = self.pull.resolve().await?;
        let response = if human_part(&now.body).is_empty() {
            let text =
                format!("{text}\n\n<sub>Written by Plumbline at `{}`.</sub>", target.head.short());
            self.pull
                .repo
                .set_description(self.pull.number, &format!("{}\n{text}", marker(&text)))
                .await?;
            Response::default()
        } else {
            Response::say(format!(
                "I left the description as it is. Here is mine, to take from:\n\n{text}"
            ))
        };
        Ok(Response { usage: meter.usage(), ..response })
    }
}

/// GitHub's editor changes line ends, which is no edit.
fn marker(text: &str) -> String {
    let hash = text.split_whitespace().fold(Sha256::new(), Sha256::chain_update).finalize();
    format!("{MARKER} {} -->", hex::encode(&hash[..8]))
}

/// "Fixes GH-12" in a description closes that issue at the merge. `#12` is defused already.
fn without_references(text: &str) -> String {
    let mut defused = String::new();
    for part in text.split_inclusive('-') {
        let after_prefix = defused.get(defused.len().saturating_sub(3)..);
        if after_prefix.is_some_and(|end| end.eq_ignore_ascii_case("gh-"))
            && part.starts_with(char::is_numeric)
        {
            defused.push('\u{200b}');
        }
        defused += part;
    }
    defused
}
