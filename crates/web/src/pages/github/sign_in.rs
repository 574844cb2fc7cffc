//! GitHub as a way to sign in, and to sign up.
//!
//! Invariant: an account is found by GitHub's numeric id alone. An address that matches one is
//! never taken for proof.

use accounts::Registration;
use axum::response::Response;
use github::{Person, Profile};
use store::users::User;

use super::trip::{self, Errand};
use crate::access::{Fresh, SignedIn, Visitor};
use crate::forms::Query;
use crate::pages::steps::Onward;
use crate::paths::{self, ReturnTo};
use crate::routes::Routes;
use crate::{Result, WebError};

pub fn routes(routes: &mut Routes) {
    routes.post(paths::GITHUB_SIGN_IN, begin);
    routes.post(paths::GITHUB_ADD, begin_adding).post(paths::GITHUB_REMOVE, remove);
}

async fn begin(visitor: Visitor, Query(Onward { next }): Query<Onward>) -> Result<Response> {
    visitor.accounts.admit_challenge(visitor.ip).await?;
    trip::set_out(&visitor, Errand::SignIn { next: next.as_str().to_owned() }).await
}

/// For someone who is signed in already, this is a step-up.
pub async fn finish(visitor: &Visitor, person: &Person, next: &ReturnTo) -> Result<Response> {
    let profile = person.profile().await?;
    let known = visitor.accounts.user_with_github_id(profile.id.into()).await?;
    let user = match (known, &visitor.caller) {
        (Some(user), Some(caller)) if user.id == caller.user.id => user,
        (_, Some(_)) => {
            return Err(WebError::Refused(format!(
                "{} is not the GitHub account that you sign in with.",
                profile.login
            )));
        }
        (Some(user), None) => user,
        (None, None) => sign_up(visitor, person, profile).await?,
    };
    visitor
        .advance(visitor.accounts.first_factor_passed(&user, "GitHub", visitor.ip).await?, next)
        .await
}

async fn sign_up(visitor: &Visitor, person: &Person, profile: Profile) -> Result<User> {
    let refused = |why: &str| {
        WebError::Refused(format!(
            "No account here signs in with {} on GitHub. {why}",
            profile.login
        ))
    };
    let unverified =
        || refused("To make one, verify an email address on GitHub, or sign up by email.");
    let registration = Registration {
        email: person.verified_email().await?.ok_or_else(unverified)?.parse()?,
        name: profile
            .name
            .clone()
            .filter(|name| accounts::is_name(name))
            .unwrap_or_else(|| profile.login.clone()),
        password: None,
        github_id: Some(profile.id.into()),
    };
    visitor.accounts.create_user(registration, visitor.ip).await.map_err(|error| match error {
        accounts::Error::Refused(why) => refused(&format!(
            "{why} If you have an account, sign in another way and add GitHub under Security."
        )),
        other => other.into(),
    })
}

async fn begin_adding(Fresh(me): Fresh<SignedIn>) -> Result<Response> {
    trip::set_out(&me, Errand::AddToAccount).await
}

pub async fn add_to_account(visitor: &Visitor, person: &Person) -> Result<Response> {
    let caller = visitor.caller.as_ref().ok_or_else(trip::not_begun_here)?;
    let profile = person.profile().await?;
    visitor.accounts.link_github(caller, profile.id.into()).await?;
    visitor
        .done(format!("You can now sign in as {} on GitHub.", profile.login), paths::SECURITY)
        .await
}

async fn remove(Fresh(me): Fresh<SignedIn>) -> Result<Response> {
    me.accounts.unlink_github(&me.caller).await?;
    me.done("You no longer sign in with GitHub.", paths::SECURITY).await
}
