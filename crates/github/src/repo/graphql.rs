//! GitHub's GraphQL API, for what REST does not have.
//!
//! It answers 200 to most failures, a missing permission and a rate limit included.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use super::Repo;
use crate::error::DEFAULT_WAIT;
use crate::transport::{Request, join};
use crate::{Error, Result};

impl Repo {
    /// The query may be sent twice, so a mutation must be harmless to repeat.
    pub(super) async fn graphql<T: DeserializeOwned>(
        &self,
        query: &str,
        variables: Value,
    ) -> Result<T> {
        let Answer { data, errors } = self.ask(query, variables).await?;
        match errors.into_iter().next() {
            Some(problem) => Err(problem.into()),
            None => Ok(serde_json::from_value(data)?),
        }
    }

    /// Whatever was answered, with null for what was not. It fails only if nothing was.
    pub(super) async fn graphql_in_part(&self, query: &str, variables: Value) -> Result<Value> {
        let Answer { data, errors } = self.ask(query, variables).await?;
        errors.into_iter().find(|_| data.is_null()).map_or(Ok(data), |problem| Err(problem.into()))
    }

    async fn ask(&self, query: &str, variables: Value) -> Result<Answer> {
        let url = endpoint(&self.app.github().config.api_url);
        let request = Request::post(url, &json!({ "query": query, "variables": variables }));
        self.call(request).await?.json()
    }
}

/// Enterprise Server has REST at `/api/v3`, and GraphQL at `/api/graphql`.
fn endpoint(api: &Url) -> Url {
    let mut parent = api.clone();
    let path = api.path().trim_end_matches('/');
    parent.set_path(path.strip_suffix("/v3").unwrap_or(path));
    join(&parent, ["graphql"])
}

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    data: Value,
    #[serde(default)]
    errors: Vec<Problem>,
}

#[derive(Deserialize)]
struct Problem {
    #[serde(rename = "type")]
    kind: Option<String>,
    message: String,
}

impl From<Problem> for Error {
    fn from(Problem { kind, message }: Problem) -> Self {
        let message = message.trim_end_matches('.').to_owned();
        match kind.as_deref() {
            Some("NOT_FOUND") => Self::NotFound,
            Some("FORBIDDEN") => Self::Forbidden(message),
            Some("RATE_LIMITED" | "RATE_LIMIT") => Self::RateLimited { wait: DEFAULT_WAIT },
            _ => Self::Unprocessable(message),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_endpoint_is_found_on_github_and_on_enterprise_server() {
        let of = |api: &str| endpoint(&api.parse().unwrap()).to_string();
        assert_eq!(of("https://api.github.com"), "https://api.github.com/graphql");
        assert_eq!(of("https://git.example/api/v3/"), "https://git.example/api/graphql");
    }
}
