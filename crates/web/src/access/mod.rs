//! Guards: the extractors that prove who is asking. Each one dereferences to the one it builds on.
//!
//! Invariant: what is another tenant's looks exactly like what does not exist.

mod organization;
mod visitor;

use std::ops::Deref;

use accounts::Caller;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use domain::Role;
use store::audit::{self, Action, Actor};
use store::users::User;

pub use organization::{OrgAdmin, OrgMember, OrgOwner, OrgPath};
pub use visitor::Visitor;

use crate::{Console, Result, WebError, paths};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Access {
    pub who: Who,
    /// They must have passed every factor in the last ten minutes.
    pub step_up: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Who {
    Anyone,
    SignedIn,
    /// This role or a greater one, in the organization that the path's `{slug}` names.
    Role(Role),
    Operator,
}

pub trait Guard: Sized + Send + 'static {
    const ACCESS: Access;

    fn admit(visitor: Visitor, parts: &mut Parts) -> impl Future<Output = Result<Self>> + Send;
}

/// Lets axum extract a guard, and lets it stand in for the one inside it.
macro_rules! extractor {
    ($guard:ident $(<$param:ident>)? $(, $field:tt: $inner:ty)?) => {
        impl$(<$param: Guard>)? FromRequestParts<Console> for $guard$(<$param>)? {
            type Rejection = WebError;

            async fn from_request_parts(parts: &mut Parts, _: &Console) -> Result<Self> {
                Self::admit(Visitor::of(parts)?, parts).await
            }
        }

        $(impl Deref for $guard {
            type Target = $inner;

            fn deref(&self) -> &$inner {
                &self.$field
            }
        })?
    };
}

extractor!(Visitor, console: Console);
extractor!(SignedIn, visitor: Visitor);
extractor!(Operator, 0: SignedIn);
extractor!(OrgMember, signed_in: SignedIn);
extractor!(OrgAdmin, 0: OrgMember);
extractor!(OrgOwner, 0: OrgMember);
extractor!(Fresh<G>);

/// A user who is not suspended. Anyone else is sent to sign in, and then comes back.
pub struct SignedIn {
    visitor: Visitor,
    pub caller: Caller,
}

impl Guard for SignedIn {
    const ACCESS: Access = Access { who: Who::SignedIn, step_up: false };

    async fn admit(visitor: Visitor, _: &mut Parts) -> Result<Self> {
        match visitor.caller.clone() {
            Some(caller) => Ok(Self { visitor, caller }),
            None => Err(WebError::Detour(visitor.here.via(paths::SIGN_IN))),
        }
    }
}

impl SignedIn {
    pub fn user(&self) -> &User {
        &self.caller.user
    }

    /// For the audit logs.
    pub fn actor(&self) -> Actor {
        self.accounts.actor(Some(self.user()), self.ip)
    }

    /// Answers as if there were no such page. It goes in the user's own log, not in a tenant's.
    async fn deny<T>(&self) -> Result<T> {
        let (mut tx, event) =
            (self.db.global().await?, Action::OpenPage.refused(self.request_line()));
        let (actor, user) = (self.actor(), self.user().id);
        if audit::admits_denial(&mut tx, user, actor.at).await? {
            audit::record_for_account(&mut tx, &actor, Some(user), event).await?;
            tx.commit().await?;
        }
        Err(WebError::NotFound)
    }

    async fn require_second_factor(&self, who_asks: &str) -> Result<()> {
        if self.user().has_second_factor() {
            return Ok(());
        }
        self.warn(format!("{who_asks} a second factor. Add a passkey or an authenticator app."))
            .await?;
        Err(WebError::Detour(paths::SECURITY.to_owned()))
    }
}

/// Someone who runs the service, and has a second factor. It opens no organization's pages.
pub struct Operator(SignedIn);

impl Guard for Operator {
    const ACCESS: Access = Access { who: Who::Operator, step_up: false };

    async fn admit(visitor: Visitor, parts: &mut Parts) -> Result<Self> {
        let signed_in = SignedIn::admit(visitor, parts).await?;
        if !signed_in.user().is_operator {
            return signed_in.deny().await;
        }
        signed_in.require_second_factor("Operators need").await?;
        Ok(Self(signed_in))
    }
}

/// Step-up: `G`, who has also passed every factor in the last ten minutes.
///
/// Put it on a form's page as well as on its action, so that nobody types for nothing.
pub struct Fresh<G>(pub G);

impl<G: Guard> Guard for Fresh<G> {
    const ACCESS: Access = Access { step_up: true, ..G::ACCESS };

    async fn admit(visitor: Visitor, parts: &mut Parts) -> Result<Self> {
        let guard = G::admit(visitor.clone(), parts).await?;
        if visitor.caller.as_ref().is_some_and(|caller| visitor.accounts.is_fresh(caller)) {
            return Ok(Self(guard));
        }
        if !parts.method.is_safe() {
            visitor
                .warn("Nothing has changed yet. Confirm that it is you, and then try again.")
                .await?;
        }
        Err(WebError::Detour(visitor.here.via(paths::STEP_UP)))
    }
}
