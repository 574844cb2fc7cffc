//! Finds the model for a local review: flags, then `PLUMBLINE_*` variables, then the config file,
//! then a provider's usual key variable, then a logged-in CLI.
//!
//! Invariant: a key goes only to the address that it came with.

use anyhow::Context;
use domain::ReviewSettings;
use domain::settings::{Cli, Layer, Panel};
use llm::Kind;
use pull::Setup;
use repo::Tree;
use url::Url;

use crate::Config;
use crate::config::{Provider, Secret};

const URL_VARIABLE: &str = "PLUMBLINE_BASE_URL";
const KEY_VARIABLE: &str = "PLUMBLINE_API_KEY";

#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelChoice {
    /// A provider in the config file, or a kind such as `anthropic`
    #[arg(long, group = "source")]
    provider: Option<String>,
    /// A chat-compatible server, whose key is in PLUMBLINE_API_KEY [env: PLUMBLINE_BASE_URL]
    #[arg(long, group = "source", value_name = "URL")]
    base_url: Option<Url>,
    /// A logged-in CLI: `claude` or `codex`
    #[arg(long, group = "source")]
    cli: Option<Cli>,
    /// `cheap`, `default`, `deep`, or a model id
    #[arg(long, env = "PLUMBLINE_MODEL")]
    model: Option<String>,
}

impl ModelChoice {
    /// The settings for a change onto `base`, and the providers that they name.
    pub fn settle(
        self,
        config: &Config,
        base: &Tree,
    ) -> anyhow::Result<(ReviewSettings, Vec<llm::Provider>)> {
        let mut known = config.providers.clone();
        let mut choice = Layer::default();
        if let Some(cli) = self.cli {
            choice.0.insert("cli".into(), cli.to_string().into());
        } else if let Some(provider) = self.provider(config)? {
            choice.0.insert("provider".into(), provider.name.clone().into());
            known.retain(|other| !other.name.eq_ignore_ascii_case(&provider.name));
            known.push(provider);
        }

        let providers = known.iter().map(Provider::without_key).collect();
        let layers = [config.review.clone(), choice].into_iter().collect();
        let mut settings = Setup { layers, providers, skip: None }.settings(base)?;
        if let Some(model) = self.model.filter(|model| !model.is_empty()) {
            (settings.model, settings.models) = (Some(model), Panel::default());
        }

        // Only the keys that will be used need to be there.
        let names: Vec<_> = known.iter().map(|provider| &*provider.name).collect();
        let is_used = |one: &&Provider| settings.chooses(&one.name, &names);
        let providers =
            known.iter().filter(is_used).map(Provider::with_key).collect::<Result<_, _>>()?;
        Ok((settings, providers))
    }

    /// `None` leaves the choice to the config file, or to the default CLI.
    fn provider(&self, config: &Config) -> anyhow::Result<Option<Provider>> {
        if let Some(name) = &self.provider {
            let configured =
                config.providers.iter().find(|one| one.name.eq_ignore_ascii_case(name));
            let kind = Kind::ALL.iter().find(|kind| kind.to_string().eq_ignore_ascii_case(name));
            let provider = configured.cloned().or(kind.map(of_kind));
            return provider.map(Some).with_context(|| {
                format!("`{name}` is neither a provider in the config file nor a kind of provider")
            });
        }
        let base_url = match (&self.base_url, variable(URL_VARIABLE)) {
            (None, Some(text)) => {
                Some(text.trim().parse().with_context(|| format!("{URL_VARIABLE} is not a URL"))?)
            }
            (flag, _) => flag.clone(),
        };
        if base_url.is_some() {
            let key = variable(KEY_VARIABLE).map(|_| Secret::Variable(KEY_VARIABLE.into()));
            return Ok(Some(Provider { base_url, key, ..of_kind(&Kind::OpenaiCompatible) }));
        }
        if ["provider", "cli"].iter().any(|key| config.review.get(&[key]).is_some()) {
            return Ok(None);
        }
        let is_ready = |kind: &&Kind| {
            kind.default_url().is_some() && kind.key_variable().and_then(variable).is_some()
        };
        Ok(Kind::ALL.iter().find(is_ready).map(of_kind))
    }
}

fn of_kind(kind: &Kind) -> Provider {
    let key = kind.key_variable().map(|name| Secret::Variable(name.into()));
    Provider { name: kind.to_string(), kind: *kind, base_url: None, key }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
