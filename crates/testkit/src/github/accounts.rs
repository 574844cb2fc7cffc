//! People and organizations. An account that was never added as a person is an organization.

use std::collections::{BTreeMap, HashMap};

use super::json::id_of;

#[derive(Default)]
pub struct Accounts {
    pub people: BTreeMap<String, Email>,
    /// By organization and then person: `admin`, `member` or `invited`.
    pub roles: BTreeMap<(String, String), String>,
    /// The ids that do not follow from a login, because of a rename.
    moved_ids: HashMap<String, i64>,
}

#[derive(Clone)]
pub struct Email {
    pub address: String,
    pub verified: bool,
}

impl Accounts {
    pub fn id(&self, login: &str) -> i64 {
        self.moved_ids.get(login).copied().unwrap_or_else(|| id_of(login))
    }

    pub fn role(&self, org: &str, login: &str) -> Option<&str> {
        self.roles.get(&(org.to_owned(), login.to_owned())).map(String::as_str)
    }

    pub fn owns(&self, login: &str, account: &str) -> bool {
        login == account || self.role(account, login) == Some("admin")
    }

    /// The account keeps its id. Whoever takes the old login gets `fresh_id`.
    pub fn rename(&mut self, from: &str, to: &str, fresh_id: i64) {
        self.moved_ids.extend([(to.to_owned(), self.id(from)), (from.to_owned(), fresh_id)]);
        if let Some(email) = self.people.remove(from) {
            self.people.insert(to.to_owned(), email);
        }
        let now = |login: String| if login == from { to.to_owned() } else { login };
        let roles = std::mem::take(&mut self.roles).into_iter();
        self.roles = roles.map(|((org, login), role)| ((now(org), now(login)), role)).collect();
    }
}
