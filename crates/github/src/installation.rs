//! The App as installed on one account.

use std::collections::BTreeMap;

use domain::InstallationId;
use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Installation {
    pub id: InstallationId,
    /// Survives a rename, and is never given to another account.
    pub account_id: i64,
    pub account_login: String,
    pub account_kind: AccountKind,
    pub suspended: bool,
    /// Those of the App's that the account has agreed to.
    pub permissions: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AccountKind {
    User,
    Organization,
}

#[derive(Deserialize)]
pub(crate) struct WireInstallation {
    id: InstallationId,
    account: Option<WireAccount>,
    target_type: String,
    suspended_at: Option<IgnoredAny>,
    #[serde(default)]
    permissions: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct WireAccount {
    id: i64,
    login: Option<String>,
}

impl WireInstallation {
    /// An installation on an enterprise has no login, and no repositories either.
    pub fn on_an_account(self) -> Option<Installation> {
        let account = self.account?;
        let account_kind = match &*self.target_type {
            "User" => AccountKind::User,
            "Organization" => AccountKind::Organization,
            _ => return None,
        };
        Some(Installation {
            id: self.id,
            account_id: account.id,
            account_login: account.login?,
            account_kind,
            suspended: self.suspended_at.is_some(),
            permissions: self.permissions,
        })
    }
}
