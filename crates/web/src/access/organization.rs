//! Guards for the pages under `/o/{slug}`. Membership is read anew for every request.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use billing::Standing;
use domain::Role;
use serde::Deserialize;
use store::TenantTx;
use store::audit::{self, Action};
use store::memberships::{self, Membership};
use store::organizations::{Organization, suspension_reason};

use super::{Access, Guard, SignedIn, Visitor, Who};
use crate::forms::Path;
use crate::page::OrgPage;
use crate::{Result, WebError};

/// A member of an organization that is not suspended, with a second factor if it asks for one.
pub struct OrgMember {
    pub(super) signed_in: SignedIn,
    pub org: Organization,
    pub role: Role,
    standing: Option<Standing>,
}

pub struct OrgAdmin(pub(super) OrgMember);

pub struct OrgOwner(pub(super) OrgMember);

#[derive(Deserialize)]
pub struct OrgPath {
    slug: String,
}

impl SignedIn {
    /// It says only that they belong. Whether they may enter is for [`OrgMember`] to say.
    pub async fn membership(&self, path: &OrgPath) -> Result<Membership> {
        let mut all = memberships::of_user(&self.db, self.user().id).await?.into_iter();
        match all.find(|of| of.org.slug.eq_ignore_ascii_case(&path.slug)) {
            Some(membership) => Ok(membership),
            None => self.deny().await,
        }
    }
}

impl OrgMember {
    pub async fn tx(&self) -> Result<TenantTx> {
        Ok(self.db.tenant(self.org.id).await?)
    }

    pub async fn page(&self) -> Result<OrgPage> {
        Ok(OrgPage {
            page: self.signed_in.page().await?,
            org: self.org.clone(),
            role: self.role,
            standing: self.standing,
        })
    }

    async fn at_least(needed: Role, visitor: Visitor, parts: &mut Parts) -> Result<Self> {
        let signed_in = SignedIn::admit(visitor, parts).await?;
        let Path(path) = Path::from_request_parts(parts, &()).await?;
        let Membership { org, role } = signed_in.membership(&path).await?;
        if org.is_suspended {
            let reason = suspension_reason(&mut signed_in.db.tenant(org.id).await?).await?;
            return Err(WebError::Forbidden(format!(
                "{} is suspended. Only the service's operator can lift that.{}",
                org.name,
                reason.map(|reason| format!(" They say: “{reason}”")).unwrap_or_default()
            )));
        }
        if org.requires_mfa {
            signed_in.require_second_factor(&format!("{} requires", org.name)).await?;
        }
        let standing = match &signed_in.billing {
            Some(billing) => Some(billing.standing(&mut signed_in.db.tenant(org.id).await?).await?),
            None => None,
        };
        let member = Self { signed_in, org, role, standing };
        if role < needed { member.refuse(needed).await } else { Ok(member) }
    }

    async fn refuse(self, needed: Role) -> Result<Self> {
        let (mut tx, actor) = (self.tx().await?, self.actor());
        // Counted for each log, so that denials elsewhere cannot hide one here.
        let of = format!("{} in {}", self.user().id, self.org.id);
        if audit::admits_denial(&mut tx, of, actor.at).await? {
            audit::record(&mut tx, &actor, Action::OpenPage.refused(self.request_line())).await?;
            tx.commit().await?;
        }
        Err(WebError::Forbidden(format!(
            "This takes the {needed} role in {}, and yours is {}. An owner can change that.",
            self.org.name, self.role
        )))
    }
}

impl Guard for OrgMember {
    const ACCESS: Access = Access { who: Who::Role(Role::Member), step_up: false };

    async fn admit(visitor: Visitor, parts: &mut Parts) -> Result<Self> {
        Self::at_least(Role::Member, visitor, parts).await
    }
}

impl Guard for OrgAdmin {
    const ACCESS: Access = Access { who: Who::Role(Role::Admin), step_up: false };

    async fn admit(visitor: Visitor, parts: &mut Parts) -> Result<Self> {
        OrgMember::at_least(Role::Admin, visitor, parts).await.map(Self)
    }
}

impl Guard for OrgOwner {
    const ACCESS: Access = Access { who: Who::Role(Role::Owner), step_up: false };

    async fn admit(visitor: Visitor, parts: &mut Parts) -> Result<Self> {
        OrgMember::at_least(Role::Owner, visitor, parts).await.map(Self)
    }
}
