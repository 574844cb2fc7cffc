use testkit::TestConsole;
use tokio::process::Command;
use web::paths;

use crate::steps::*;

/// With `SCREENSHOTS` set to a folder, the script also saves each page there.
#[tokio::test]
#[ignore = "needs Chromium and Node.js"]
async fn in_chromium_passkeys_work_and_the_account_pages_are_accessible() {
    let (site, _server) = TestConsole::serve().await;
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../testkit/tools/accounts.mjs");
    let status = Command::new("node")
        .arg(script)
        .env("SIGN_UP_LINK", mailed_link(&site, paths::SIGN_UP, ADA).await)
        .env("OPERATOR_LINK", site.console.accounts.operator_link().await.unwrap().as_str())
        .status();
    assert!(status.await.unwrap().success());
    let sign_ins =
        "SELECT subject FROM account_events WHERE action = 'sign_in' AND succeeded ORDER BY id";
    assert_eq!(
        site.query(sign_ins).await,
        ["password", "passkey", "passkey", "password", "passkey"]
    );
}
