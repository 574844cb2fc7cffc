//! Who has an account, and who belongs to which organization.

use serde_json::json;

use crate::github::FakeGithub;
use crate::github::accounts::Email;

impl FakeGithub {
    /// Someone who can authorize the App in a browser. Their address is verified.
    pub fn add_person(&self, login: &str, email: &str) {
        let email = Email { address: email.to_owned(), verified: true };
        self.hub.site.accounts.lock().people.insert(login.to_owned(), email);
    }

    pub fn unverify_email(&self, login: &str) {
        self.hub.site.accounts.lock().people.get_mut(login).expect("a person").verified = false;
    }

    /// `role` is `admin` for an owner, `member`, or `invited` for an owner who has yet to accept.
    pub fn set_role(&self, org: &str, login: &str, role: &str) {
        self.hub.site.accounts.lock().roles.insert((org.into(), login.into()), role.into());
    }

    /// Renames a person or an organization. The old login is free for someone else.
    pub fn rename_account(&self, from: &str, to: &str) {
        let (site, mut state) = (&self.hub.site, self.state());
        site.accounts.lock().rename(from, to, site.next_id());
        for repo in state.repos.values_mut().filter(|repo| repo.owner == from) {
            repo.former_names.push(repo.full_name());
            repo.owner = to.to_owned();
        }
        if let Some(installation) = state.installation_on(from) {
            *installation.account.lock() = to.to_owned();
            let account = site.account(to);
            let fields = json!({
                "action": "renamed",
                "account": account,
                "target_type": account["type"],
                "changes": { "login": { "from": from } },
            });
            site.announce("installation_target", &installation, fields);
        }
    }
}
