//! What a tenant has chosen for one repository, short of the repository's own file.

use domain::settings::{Layers, REPOSITORY_FILE};
use domain::{Failure, FailureKind, ReviewSettings, Skip};
use repo::{Blob, LONE_CR, Tree};

#[derive(Clone)]
pub struct Setup {
    pub layers: Layers,
    pub providers: Vec<llm::Provider>,
    /// Why the tenant can have no review at present.
    pub skip: Option<Skip>,
}

impl Setup {
    /// The settings for a change onto `base`, whose file has the last word. This blocks.
    pub fn settings(&self, base: &Tree) -> Result<ReviewSettings, Failure> {
        let problem = match base.read(REPOSITORY_FILE)? {
            None => return self.layers.resolve(),
            Some(Blob::Text(text)) => {
                // Left as a symbol, it would let a comment swallow the settings after it.
                let text = text.replace(LONE_CR, "\r");
                let providers: Vec<_> = self.providers.iter().map(|one| &*one.name).collect();
                return self.layers.resolve_with(text.as_bytes(), &providers).map_err(on_the_base);
            }
            Some(Blob::TooLarge { .. }) => "it is over the limit of 1 MiB",
            Some(Blob::Binary) => "save it as UTF-8 text",
            Some(Blob::Symlink | Blob::Submodule) => "it must be a file and not a link",
        };
        Err(on_the_base(FailureKind::Settings.because(format!("{REPOSITORY_FILE}: {problem}"))))
    }
}

/// Said because the obvious cure, mending the file in this change, does not work by itself.
fn on_the_base(failure: Failure) -> Failure {
    let message = format!("The base branch's settings must be mended first. {failure}");
    failure.reason.because(message)
}
