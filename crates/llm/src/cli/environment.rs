//! The variables that a CLI is given.
//!
//! Our own environment holds the App's key, the webhook secret and the database's address, and a
//! CLI runs a model that a pull request can steer.
//!
//! Invariant: nothing is passed on that is not named here.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;

use domain::settings::Cli;
use tempfile::TempDir;

#[rustfmt::skip]
const BOTH: &[&str] = &[
    "PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "LANG",
    // Where a stored login is found.
    "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS",
    "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
];
const CLAUDE: &[&str] = &[
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_BASE_URL",
];
const CODEX: &[&str] = &["CODEX_HOME", "CODEX_API_KEY", "CODEX_CA_CERTIFICATE"];
const NO_PROXY: [&str; 2] = ["NO_PROXY", "no_proxy"];

pub(super) struct Environment(HashMap<OsString, OsString>);

impl Environment {
    pub fn new(variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        Self(variables.into_iter().filter(|(_, value)| !value.is_empty()).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn given_to(&self, cli: Cli) -> impl Iterator<Item = (&str, OsString)> {
        let own = match cli {
            Cli::Claude => CLAUDE,
            Cli::Codex => CODEX,
        };
        let passed =
            BOTH.iter().chain(own).filter_map(|&name| Some((name, self.get(name)?.clone())));
        passed.chain(NO_PROXY.map(|name| (name, self.unproxied())))
    }

    /// A new directory that only this user can read.
    pub fn scratch(&self) -> io::Result<TempDir> {
        let parent = self.get("TMPDIR").map_or_else(std::env::temp_dir, Into::into);
        let private = Permissions::from_mode(0o700);
        tempfile::Builder::new().prefix("plumbline-").permissions(private).tempdir_in(parent)
    }

    /// Our tool server is on loopback, and its token must not go to a proxy.
    fn unproxied(&self) -> OsString {
        let mut hosts = OsString::from("127.0.0.1");
        match NO_PROXY.iter().find_map(|name| self.get(name)) {
            Some(all) if all == "*" => all.clone_into(&mut hosts),
            Some(more) => hosts.extend([OsStr::new(","), more]),
            None => {}
        }
        hosts
    }

    fn get(&self, name: &str) -> Option<&OsString> {
        self.0.get(OsStr::new(name))
    }
}
