//! Who is calling, and whether they may.

use jsonwebtoken::{Algorithm, Validation};
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::{Call, Refusal};
use crate::github::FakeGithub;
use crate::github::key::APP_KEY;
use crate::github::state::{Level, Repo, Site, State, Token};

pub fn as_app(call: &Call) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct Claims {
        iss: Value,
        iat: i64,
        exp: i64,
    }
    // Times are checked below, on GitHub's clock.
    let mut signature_only = Validation::new(Algorithm::RS256);
    signature_only.validate_exp = false;
    let claims = jsonwebtoken::decode::<Claims>(call.bearer(), &APP_KEY.public, &signature_only);
    let (id, now) = (FakeGithub::APP_ID, call.site.now().timestamp());
    let problem = match claims.map(|token| token.claims) {
        Ok(Claims { iss, .. }) if iss != json!(id) && iss != id.to_string() => {
            "'Issuer' claim ('iss') is not this App"
        }
        Ok(Claims { iat, .. }) if iat > now => "'Issued at' claim ('iat') must be in the past",
        Ok(Claims { exp, .. }) if exp <= now => {
            "'Expiration time' claim ('exp') must be in the future"
        }
        Ok(Claims { exp, .. }) if exp > now + 600 => {
            "'Expiration time' claim ('exp') is too far in the future"
        }
        Ok(_) => return Ok(()),
        Err(_) => "A JSON web token could not be decoded",
    };
    Err(Refusal::new(401, problem))
}

pub fn token(state: &State, site: &Site, secret: &str) -> Result<Token, Refusal> {
    let live = state.tokens.get(secret).filter(|token| token.expires_at > site.now());
    let token = live.ok_or_else(|| Refusal::new(401, "Bad credentials"))?;
    if token.installation.is_suspended() { Err(suspended()) } else { Ok(token.clone()) }
}

pub fn suspended() -> Refusal {
    Refusal::new(403, "This installation has been suspended")
}

/// `path` is what follows the repository.
pub fn permit(token: &Token, repo: &Repo, call: &Call, path: &[&str]) -> Result<(), Refusal> {
    let name = match path {
        ["check-runs", ..] | [.., "check-runs"] => "checks",
        ["compare" | "git", ..] => "contents",
        ["issues", rest @ ..] if is_of_an_issue(repo, rest) => "issues",
        ["issues" | "pulls", ..] => "pull_requests",
        _ => "metadata",
    };
    let (level, word) = match call.method() {
        "GET" => (Level::Read, "read"),
        _ => (Level::Write, "write"),
    };
    if !token.permissions.allow(name, level) {
        let refusal = Refusal::new(403, "Resource not accessible by integration");
        return Err(refusal.header("x-accepted-github-permissions", &format!("{name}={word}")));
    }
    if repo.archived && level == Level::Write {
        return Err(Refusal::new(403, "Repository was archived so is read-only."));
    }
    Ok(())
}

/// A pull request's conversation shares the routes of issues, and not their permission.
fn is_of_an_issue(repo: &Repo, path: &[&str]) -> bool {
    let number = match path {
        ["comments", id, ..] => {
            repo.comments.iter().find(|one| one.id.to_string() == *id).map(|one| one.number)
        }
        _ => path.first().and_then(|number| number.parse().ok()),
    };
    number.is_some_and(|number| !repo.pulls.contains_key(&number))
}
