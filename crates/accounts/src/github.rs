//! A GitHub account as a way to sign in.
//!
//! Logins are renamed and addresses are reused, so only the numeric id is ever matched. The caller
//! has had that id from GitHub itself.

use domain::GithubUserId;
use store::audit::Action;
use store::users::{self, User};

use crate::changes::check_still_usable;
use crate::{Accounts, Caller, Error, Result};

impl Accounts {
    /// Pass the user on to [`Accounts::first_factor_passed`].
    pub async fn user_with_github_id(&self, id: GithubUserId) -> Result<Option<User>> {
        let mut tx = self.db.global().await?;
        let Some(user_id) = users::with_github_id(&mut tx, id).await? else { return Ok(None) };
        Ok(users::find(&mut tx, user_id).await?)
    }

    pub async fn link_github(&self, caller: &Caller, id: GithubUserId) -> Result<()> {
        let (mut tx, user) = self.begin_change(caller).await?;
        let taken = Error::refused("That GitHub account signs in to another account here.");
        users::set_github_id(&mut tx, user.id, Some(id)).await.map_err(Error::if_taken(taken))?;
        let what = "A GitHub account was added as a way to sign in.";
        self.commit_change(tx, caller, Action::LinkGithub.on(id.to_string()), what).await
    }

    pub async fn unlink_github(&self, caller: &Caller) -> Result<()> {
        let (mut tx, user) = self.begin_change(caller).await?;
        let Some(id) = user.github_id else { return Ok(()) };
        users::set_github_id(&mut tx, user.id, None).await?;
        check_still_usable(&mut tx, &user).await?;
        let what = "Your GitHub account was removed as a way to sign in.";
        self.commit_change(tx, caller, Action::UnlinkGithub.on(id.to_string()), what).await
    }
}
