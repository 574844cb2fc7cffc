//! What an operator can grant. Neither changes a subscription at Stripe.

use chrono::{DateTime, TimeDelta, Utc};
use domain::OrgId;
use store::audit::{self, Action, Actor, Event};
use store::billing::{self, trials};
use store::{TenantTx, organizations};

use crate::{Billing, Error, Result};

const MOST_DAYS: i64 = 365;

impl Billing {
    /// Adds `days`, as typed, to the trial's end, or to now if that has passed. Returns the new end.
    pub async fn extend_trial(
        &self,
        org: OrgId,
        days: &str,
        actor: &Actor,
    ) -> Result<DateTime<Utc>> {
        let days = days.trim().parse().ok().filter(|days| (1..=MOST_DAYS).contains(days));
        let days = days.ok_or_else(|| {
            Error::Refused(format!("Give a whole number of days, from 1 to {MOST_DAYS}."))
        })?;
        let (mut tx, slug) = self.begin_grant(org).await?;
        let end = self.account(&mut tx).await?.trial_ends_at.max(actor.at) + TimeDelta::days(days);
        trials::extend(&mut tx, end).await?;
        billing::due_by(&mut tx, actor.at).await?;
        let event = Action::ExtendTrial.on(format!("{slug} to {}", crate::day(end)));
        commit_grant(tx, actor, event).await?;
        Ok(end)
    }

    pub async fn set_waived(&self, org: OrgId, waived: bool, actor: &Actor) -> Result<()> {
        let (mut tx, slug) = self.begin_grant(org).await?;
        billing::set_waived(&mut tx, waived).await?;
        let action = if waived { Action::WaiveBilling } else { Action::StopWaivingBilling };
        commit_grant(tx, actor, action.on(slug)).await
    }

    async fn begin_grant(&self, org: OrgId) -> Result<(TenantTx, String)> {
        let mut tx = self.begin(org).await?;
        let org = organizations::find(&mut tx).await?;
        let org =
            org.ok_or_else(|| Error::Refused("That organization has been deleted.".into()))?;
        Ok((tx, org.slug))
    }
}

async fn commit_grant(mut tx: TenantTx, actor: &Actor, event: Event) -> Result<()> {
    audit::record_for_account(&mut tx, actor, None, event.clone()).await?;
    // A tenant is not told an operator's address or IP.
    audit::record(&mut tx, &Actor::service(actor.at), event).await?;
    Ok(tx.commit().await?)
}
