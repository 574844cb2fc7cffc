//! Says how a hosted tenant's keys did in an attempt.

use std::collections::HashMap;

use domain::{KeyId, Outcome, Report, SkipKind};
use integrations::Setups;
use store::TenantTx;
use url::Url;

use crate::journal::KeyResults;

pub struct Keys<'a> {
    pub(super) setups: &'a Setups,
    pub(super) opened: HashMap<String, KeyId>,
    /// Where the console shows them.
    pub(super) page: Url,
}

impl Keys<'_> {
    /// Records each key's result, and has the report lead to the keys if one needs seeing to.
    pub async fn account_for(
        &self,
        tx: &mut TenantTx,
        results: &KeyResults,
        report: &mut Report,
    ) -> store::Result<()> {
        for (name, failure) in results {
            if let Some(&key) = self.opened.get(name) {
                self.setups.record_use(tx, key, failure.as_ref(), self.page.as_str()).await?;
            }
        }
        let has_stopped = results.values().flatten().any(|failure| failure.reason.stops_a_key());
        let is_missing = matches!(&report.result.outcome, Outcome::Skipped(skip) if skip.reason == SkipKind::NotSetUp);
        report.keys_page = (has_stopped || is_missing).then(|| self.page.to_string());
        Ok(())
    }
}
