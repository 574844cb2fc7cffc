//! Founding an organization.

use std::net::IpAddr;

use domain::{OrgId, Role};
use store::audit::{self, Action};
use store::memberships;
use store::organizations::{self, Organization};
use store::users::User;

use crate::{Accounts, Error, Result, name};

const MAX_SLUG: usize = 39;
const MAX_OWNED: usize = 50;

impl Accounts {
    /// An empty `slug` is made from the name.
    pub async fn create_organization(
        &self,
        owner: &User,
        name: &str,
        slug: &str,
        ip: IpAddr,
    ) -> Result<Organization> {
        let name = name::parse(name)?;
        let slug = parse_slug(slug, &name)?;
        let memberships = memberships::of_user(&self.db, owner.id).await?;
        if memberships.iter().filter(|member| member.role == Role::Owner).count() >= MAX_OWNED {
            return Err(Error::refused(format!("You can own at most {MAX_OWNED} organizations.")));
        }

        let actor = &self.actor(Some(owner), ip);
        let mut tx = self.db.tenant(OrgId::generate()).await?;
        let taken =
            Error::invalid("slug", format!("“{slug}” is taken. Choose another short name."));
        let org = organizations::create(&mut tx, &slug, &name, actor.at).await;
        let org = org.map_err(Error::if_taken(taken))?;
        memberships::add(&mut tx, owner.id, Role::Owner, actor.at).await?;
        audit::record(&mut tx, actor, Action::CreateOrganization.on(name)).await?;
        tx.commit().await?;
        Ok(org)
    }

    /// The organizations that would have no owner without this user.
    pub async fn solely_owned(&self, user: &User) -> Result<Vec<Organization>> {
        let mut solely_owned = Vec::new();
        for membership in memberships::of_user(&self.db, user.id).await? {
            if membership.role == Role::Owner
                && memberships::count_owners(&mut self.db.tenant(membership.org.id).await?).await?
                    == 1
            {
                solely_owned.push(membership.org);
            }
        }
        Ok(solely_owned)
    }
}

fn parse_slug(typed: &str, name: &str) -> Result<String> {
    let slug = match typed.trim() {
        "" => slug_from(name),
        typed => typed.to_ascii_lowercase(),
    };
    if !slug.is_empty() && slug == slug_from(&slug) {
        return Ok(slug);
    }
    let rule =
        format!("Use up to {MAX_SLUG} letters (a to z) and digits, with single hyphens between.");
    Err(Error::invalid("slug", rule))
}

fn slug_from(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(MAX_SLUG);
    slug.trim_end_matches('-').to_owned()
}
