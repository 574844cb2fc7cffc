//! Config files that point at the stand-ins.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{FakeGithub, ScriptedModel};

pub const ACME_SECRET: &str = "acme's secret";

/// Writes a daemon's file and its secrets in `folder`, for the organization `acme`. `settings` go in the
/// `[review]` table, and may open further tables.
pub fn write_config(
    folder: &Path,
    github: &FakeGithub,
    model: &ScriptedModel,
    settings: &str,
) -> PathBuf {
    let (common, model_url) = (common_tables(github), model.url());
    let (app_id, model_id) = (FakeGithub::APP_ID, ScriptedModel::ID);
    let config = format!(
        "{common}[provider.local]\nkind = 'openai-compatible'\nbase_url = '{model_url}'\n\
         [org.acme]\napp_id = {app_id}\nprivate_key_file = 'app.pem'\n\
         webhook_secret_file = 'acme.secret'\n\
         [review]\nprovider = 'local'\nmodel = '{model_id}'\n{settings}\n"
    );
    let files = [
        ("app.pem", github.private_key()),
        ("acme.secret", ACME_SECRET),
        ("plumbline.toml", &config),
    ];
    for (name, text) in files {
        fs::write(folder.join(name), text).expect("a writable folder");
    }
    folder.join("plumbline.toml")
}

/// Writes a hosted workspace's file in `folder`. `server` is more of its last table, `[server]`,
/// and may open further tables.
pub fn write_workspace_config(folder: &Path, github: &FakeGithub, server: &str) -> PathBuf {
    let file = folder.join("plumbline.toml");
    fs::write(&file, common_tables(github) + server).expect("a writable folder");
    file
}

fn common_tables(github: &FakeGithub) -> String {
    let (api_url, web_url) = (github.api_url(), github.web_url());
    format!(
        "[github]\napi_url = '{api_url}'\nweb_url = '{web_url}'\ncreations_per_minute = 0\n\
         [server]\nlisten = '127.0.0.1:0'\nwork_dir = 'work'\n"
    )
}
